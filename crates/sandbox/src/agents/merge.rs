//! Combines two edits of one JSON file.

use serde_json::{Map, Value};

/// Both sides' changes to `base`. Where both changed one value, `theirs` stands.
/// `None` if both changed the file and one of them is not JSON.
pub(super) fn merge(base: Option<&[u8]>, ours: &[u8], theirs: Option<&[u8]>) -> Option<Vec<u8>> {
    if theirs == base || theirs == Some(ours) {
        return Some(ours.to_vec());
    }
    let parse = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
    let (ours, theirs) = (parse(ours)?, parse(theirs?)?);
    let merged = values(base.and_then(parse).as_ref(), Some(&ours), Some(&theirs))?;
    serde_json::to_vec_pretty(&merged).ok()
}

fn values(base: Option<&Value>, ours: Option<&Value>, theirs: Option<&Value>) -> Option<Value> {
    match (ours, theirs) {
        _ if theirs == base => ours.cloned(),
        (Some(Value::Object(ours)), Some(Value::Object(theirs))) => {
            let added = ours.keys().filter(|key| !theirs.contains_key(*key));
            let merged = theirs.keys().chain(added).filter_map(|key| {
                let base = base.and_then(|base| base.get(key));
                Some((key.clone(), values(base, ours.get(key), theirs.get(key))?))
            });
            Some(Value::Object(merged.collect::<Map<_, _>>()))
        }
        _ => theirs.cloned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn merged(base: Option<Value>, ours: Value, theirs: Value) -> Value {
        let (base, ours, theirs) =
            (base.map(|v| v.to_string()), ours.to_string(), theirs.to_string());
        let bytes =
            merge(base.as_deref().map(str::as_bytes), ours.as_bytes(), Some(theirs.as_bytes()));
        serde_json::from_slice(&bytes.unwrap()).unwrap()
    }

    #[test]
    fn both_sides_keep_their_additions_changes_and_removals() {
        let base = json!({"both": 0, "a": 0, "b": 0, "projects": {"old": 0}});
        let ours = json!({"both": 1, "b": 0, "projects": {"old": 1, "ours": 1}});
        let theirs = json!({"both": 2, "a": 0, "projects": {"old": 0, "theirs": 2}});
        let expected = json!({"both": 2, "projects": {"old": 1, "ours": 1, "theirs": 2}});
        assert_eq!(merged(Some(base), ours, theirs), expected);
    }

    #[test]
    fn a_file_that_both_sides_created_is_combined() {
        assert_eq!(merged(None, json!({"a": 1}), json!({"b": 2})), json!({"a": 1, "b": 2}));
    }

    #[test]
    fn only_an_untouched_file_is_replaced_by_what_is_not_json() {
        assert_eq!(merge(Some(b"{}"), b"x", Some(b"{}")), Some(b"x".to_vec()));
        assert_eq!(merge(Some(b"{}"), b"x", Some(b"{ }")), None);
        assert_eq!(merge(Some(b"{}"), b"{ }", None), None);
    }
}
