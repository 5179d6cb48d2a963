//! Tells which variables to mask.

const NAME_PARTS: [&str; 13] = [
    "KEY",
    "TOKEN",
    "SECRET",
    "PASS",
    "PWD",
    "CREDENTIAL",
    "AUTH",
    "COOKIE",
    "HEADERS",
    "SESSION",
    "PRIVATE",
    "DSN",
    "WEBHOOK",
];
const VALUE_PREFIXES: [&str; 8] =
    ["sk-", "sk_", "ghp_", "github_pat_", "xox", "AKIA", "-----BEGIN", "Bearer "];

/// Errs towards masking: a telling name, a known prefix, a log-in inside a URL, or a long run of
/// letters and digits.
pub fn looks_secret(name: &str, value: &str) -> bool {
    let named = |text: &str| {
        let text = text.to_ascii_uppercase();
        NAME_PARTS.iter().any(|part| text.contains(part))
    };
    let random = |run: &str| run.len() >= 20 && run.bytes().any(|byte| byte.is_ascii_digit());
    named(name)
        || VALUE_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        || value.split_once("://").is_some_and(|(_, rest)| rest.contains('@'))
        || value.rsplit_once('=').is_some_and(|(parameters, _)| named(parameters))
        || value.split_once(": ").is_some_and(|(header, _)| named(header))
        || value.split(|c: char| !c.is_ascii_alphanumeric()).any(random)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name_or_by_shape() {
        assert!(looks_secret("OPENAI_API_KEY", "x"));
        assert!(looks_secret("DATABASE_URL", "postgres://me:pw@db/app"));
        assert!(looks_secret("DB", "host=db password=pw"));
        assert!(looks_secret("EXTRA", "Authorization: Bearer pw"));
        assert!(looks_secret("GH", "a1b2c3d4e5f6a7b8c9d0e1f2"));
        assert!(!looks_secret("BACKEND_URL", "http://localhost:4000"));
        assert!(!looks_secret("DOTENV_PATH", "/workspace/app/.env"));
    }
}
