//! Random edits to files in every TOML style, checked against a plain model and another parser.

use std::collections::{BTreeMap, BTreeSet};

use leash_config::{Edit, Scope};
use leash_policy::Access;

use crate::{Home, set, unset};

const STYLES: [&str; 7] = [
    "# keep",
    "\u{feff}# keep\r\n[leash]\r\n[projects]\r\n",
    "# keep\nleash = {}\nprojects = { '~/app' = {} }",
    "# keep\nleash.deny.read = []\nprojects.'~/app'.claude = true\n[volumes]",
    "[projects.'~/app']\ndeny = {\n # keep\n read = [\n ]\n}\n[projects.'~/app/'.envvars]\n",
    "[projects]\n'~/app'.deny.exec = []\n[leash.deny]\nread = [ # keep\n 'p0' # a\n , 'p1'\n]",
    "projects = { '~/app'.claude = true, '~/b' = {}, '~/app'.deny.read = [] } # keep",
];

#[test]
fn edits_give_what_the_model_gives() {
    let mut random = fastrand::Rng::with_seed(7);
    for (style, global) in STYLES.into_iter().flat_map(|style| [(style, true), (style, false)]) {
        let home = Home::with(style);
        let scope = if global { Scope::Global } else { home.app() };
        let observe = || {
            let view = home.config().view(&scope).unwrap();
            let variables = view.variables.into_iter().filter_map(|r| Some((r.name, r.own?.0)));
            let denies = view.denies.into_iter().filter_map(|r| r.own.map(|_| r.name));
            (variables.collect::<BTreeMap<_, _>>(), denies.collect::<BTreeSet<_>>())
        };
        let mut model = observe();
        for _ in 0..40 {
            let (name, access) = (format!("p{}", random.u8(..3)), Access::Read);
            let value: String = (0..3)
                .map(|_| random.choice("\"'\\\n#é\t,]".chars().collect::<Vec<_>>()).unwrap())
                .collect();
            let edit = match random.u8(..17) {
                0..4 => set(&name, &value),
                4..8 => unset(&name),
                8..12 => Edit::AddDeny { access, path: name.clone() },
                16 if !global => Edit::RemoveProject,
                _ => Edit::RemoveDeny { access, path: name.clone() },
            };
            match edit {
                Edit::SetVariable { .. } => drop(model.0.insert(name, value)),
                Edit::UnsetVariable { .. } => drop(model.0.remove(&name)),
                Edit::AddDeny { .. } => drop(model.1.insert(name)),
                Edit::RemoveDeny { .. } => drop(model.1.remove(&name)),
                _ => model = Default::default(),
            }
            let commented = home.text().contains("# keep") && edit != Edit::RemoveProject;
            home.edit(&scope, edit);
            let text = home.text();
            assert_eq!(observe(), model, "{text}");
            assert!(text.parse::<toml::Table>().is_ok(), "{text}");
            assert!(text.contains("# keep") || !commented, "{text}");
            let bare_newlines = text.replace("\r\n", "").contains('\n');
            assert!(!(style.contains('\r') && bare_newlines), "{text}");
        }
    }
}
