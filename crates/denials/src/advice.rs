//! Explains a refusal from the run's policy, and finds the narrowest grant for it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use leash_policy::{Access, Decision, Platform, Policy, Rule, Tier, text};

use crate::denial::{direct_network, mode_rule};
use crate::{Attempt, Denial, Need, Suggestion, Withheld, WithheldKind, now_ms};

const CATCH_ALLS: &str = include_str!("../data/catch-alls.txt");
const UNGRANTED: &str = "nothing grants it";

/// Turns attempts into denials, for one policy.
#[derive(Clone, Debug)]
pub struct Adviser {
    policy: Arc<Policy>,
    home: PathBuf,
    /// Without the `/private` that macOS puts before `/tmp` and `/var`.
    public_home: PathBuf,
    pinned: HashSet<PathBuf>,
}

/// The deciding rule, and the grant or the reason for none.
type Advice = (String, Result<Suggestion, Withheld>);

impl Adviser {
    /// `home` is resolved, as the policy's paths are.
    pub fn new(policy: Arc<Policy>, home: &Path) -> Self {
        let pinned = policy.pinned().into_iter().map(Path::to_owned).collect();
        let public_home = Path::new("/").join(home.strip_prefix("/private").unwrap_or(home));
        Self { policy, home: home.to_owned(), public_home, pinned }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Whether a path keeps its name because a restricted one lies at or below it.
    pub fn is_pinned(&self, path: &Path) -> bool {
        self.pinned.contains(&*self.policy.host_path(path))
    }

    pub fn explain(&self, attempt: Attempt) -> Denial {
        let Attempt { category, target, process, operation, count, need } = attempt;
        let (rule, offer) = match &need {
            Need::Path(access, path) => self.advise(*access, path, path),
            Need::Entry(path) => self.advise_entry(path),
            Need::DirectNetwork => {
                (mode_rule(&self.policy.network), Err(direct_network(&self.policy.network)))
            }
            Need::NestedSandbox => ("sandboxes do not nest".to_owned(), Err(nested(&process))),
            Need::CutShort => no_grant(
                "unknown",
                "The system's log cut this path short. Ask `leash why` about the whole path.",
            ),
            Need::Other => no_grant(UNGRANTED, "Leash has no grant for this."),
        };
        // A grant for a new entry is on its folder already.
        let folder = match (&need, &offer) {
            (Need::Path(Access::Connect, _), _) => None,
            (Need::Path(..), Ok(Suggestion::Path { access, path })) => {
                path.parent().filter(|folder| self.objection(*access, folder).is_none())
            }
            _ => None,
        };
        let (folder, last_ms) = (folder.map(Path::to_owned), now_ms());
        let (suggestion, withheld) = (offer.clone().ok(), offer.err());
        Denial {
            category,
            target,
            process,
            operation,
            count,
            last_ms,
            rule,
            suggestion,
            folder,
            withheld,
        }
    }

    /// Explains an attempt that went through a link which the command can't see. Only a grant
    /// on `spelled`, the path with that link in it, brings the link along.
    pub fn explain_through_link(&self, attempt: Attempt, spelled: &Path) -> Denial {
        let (access, real, granted) = match &attempt.need {
            Need::Path(access, path) => (*access, path.clone(), spelled),
            Need::Entry(path) => (Access::Write, path.clone(), spelled.parent().unwrap_or(spelled)),
            _ => return self.explain(attempt),
        };
        let mut denial = Denial { folder: None, ..self.explain(attempt) };
        let access = match &denial.suggestion {
            Some(Suggestion::Path { access, .. }) => *access,
            _ if self.policy.decide(access, &real).allowed => {
                denial.rule = format!("nothing grants the link in {}", text::printable(spelled));
                Access::Read
            }
            _ => return denial,
        };
        denial.withheld = self.objection(access, granted);
        let grant = Suggestion::Path { access, path: granted.to_owned() };
        denial.suggestion = denial.withheld.is_none().then_some(grant);
        denial
    }

    fn advise_entry(&self, path: &Path) -> Advice {
        let folder = path.parent().unwrap_or(path);
        if !self.policy.decide(Access::Write, path).allowed {
            self.advise(Access::Write, path, folder)
        } else if self.is_pinned(path) {
            let text = "Moving or removing it would carry a protected path out from under its \
                        rule. Do that outside Leash.";
            let rule = "it holds a denied or guarded path".to_owned();
            (rule, Err(Withheld::new(WithheldKind::Guarded, text)))
        } else {
            self.advise(Access::Write, folder, folder)
        }
    }

    /// Advises on `access` to `path`, which takes a grant on `granted`.
    fn advise(&self, access: Access, path: &Path, granted: &Path) -> Advice {
        let decision = self.policy.decide(access, path);
        let rule = decision.rule.map_or(UNGRANTED.to_owned(), |rule| self.describe(rule));
        // `+w` is what allows connecting to a socket.
        let access = if access == Access::Connect { Access::Write } else { access };
        match decision {
            Decision { allowed: true, .. } => no_grant(
                &rule,
                "These rules allow it, so another grant would not help. The system refused it, \
                 or the run had other rules.",
            ),
            Decision { rule: Some(restriction), .. } => {
                (rule, Err(self.restricted(restriction, access, path)))
            }
            _ if self.policy.host_path(path) != path => no_grant(
                "the volume's mode",
                "It lies in a volume whose mode does not allow this. Change the volume's mode.",
            ),
            _ => {
                let objection = self.objection(access, granted);
                let objection = self.protection(access, path).or(objection);
                let grant = Suggestion::Path { access, path: granted.to_owned() };
                (rule, objection.map_or(Ok(grant), Err))
            }
        }
    }

    /// Why a grant of `access` on `path` must not be offered.
    fn objection(&self, access: Access, path: &Path) -> Option<Withheld> {
        // A grant on a link is a grant on what it leads to.
        let real = path.canonicalize().ok().filter(|real| real != path);
        self.literal_objection(access, path).or_else(|| self.literal_objection(access, &real?))
    }

    fn literal_objection(&self, access: Access, path: &Path) -> Option<Withheld> {
        // Neither `config.toml` nor a Seatbelt profile can hold such a name.
        if path.to_str().is_none_or(|name| name.chars().any(char::is_control)) {
            let text = "Its name has control characters or is not UTF-8. Rename it.";
            return Some(Withheld::new(WithheldKind::NoGrant, text));
        }
        self.protection(access, path).or_else(|| {
            let shown = text::short_path(path, &self.home);
            let text = format!(
                "That would take a grant on all of {shown}. Grant only the file or folder that \
                 is needed, creating it first if it is new."
            );
            self.is_too_broad(path).then(|| Withheld::new(WithheldKind::TooBroad, text))
        })
    }

    /// The restriction that a grant would lift or run into. `+w` also reads, so it counts both.
    fn protection(&self, access: Access, path: &Path) -> Option<Withheld> {
        let as_ours = self.in_home(path).map(|rest| self.home.join(rest));
        let restriction = [Some(path), as_ours.as_deref()].into_iter().flatten().find_map(|path| {
            let decisions = [access, Access::Read].map(|given| self.policy.decide(given, path));
            decisions.into_iter().filter(|decision| !decision.allowed).find_map(|d| d.rule)
        });
        restriction.map(|rule| self.restricted(rule, access, path)).or_else(|| {
            let text = "It is another repository's git data, whose hooks and config run \
                        unconfined later. Start Leash in that repository.";
            (access == Access::Write && path.iter().any(|name| name == ".git"))
                .then(|| Withheld::new(WithheldKind::Guarded, text))
        })
    }

    fn restricted(&self, rule: &Rule, access: Access, path: &Path) -> Withheld {
        match rule.tier {
            Tier::Own => Withheld::new(
                WithheldKind::Own,
                "It is one of Leash's own files, which no grant opens.",
            ),
            Tier::Deny => Withheld::denied(&rule.origin),
            Tier::Guard | Tier::Grant => Withheld::new(
                WithheldKind::Guarded,
                format!(
                    "It is protected by {}. Only a +{} that you write yourself for {} lifts that.",
                    rule.origin,
                    access.letter(),
                    text::short_path(&self.policy.host_path(path), &self.home),
                ),
            ),
        }
    }

    fn describe(&self, rule: &Rule) -> String {
        format!("{rule}, from {}", rule.origin)
    }

    fn is_too_broad(&self, path: &Path) -> bool {
        let in_home = self.in_home(path).map(|rest| Path::new("~").join(rest));
        let listed = |pattern: &str| {
            self.matches(pattern.as_ref(), path)
                || in_home.as_ref().is_some_and(|path| self.matches(pattern.as_ref(), path))
        };
        self.home
            .ancestors()
            .chain(self.public_home.ancestors())
            .any(|above| self.matches(above, path))
            || CATCH_ALLS
                .lines()
                .filter(|line| line.starts_with(['/', '~']))
                .chain(["~"])
                .any(listed)
    }

    /// The part of `path` below a home folder: ours or, as in a log from another Mac, anyone's.
    fn in_home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        [&self.home, &self.public_home, Path::new("/Users/*"), Path::new("/home/*")]
            .into_iter()
            .find_map(|home| {
                let home = path.ancestors().find(|above| self.matches(home, above))?;
                path.strip_prefix(home).ok()
            })
    }

    fn matches(&self, pattern: &Path, path: &Path) -> bool {
        let any_case = self.policy.platform() == Platform::MacOs;
        pattern.iter().count() == path.iter().count()
            && pattern.iter().zip(path).all(|(wanted, name)| {
                wanted == "*" || wanted == name || any_case && wanted.eq_ignore_ascii_case(name)
            })
    }
}

fn no_grant(rule: &str, text: &str) -> Advice {
    (rule.to_owned(), Err(Withheld::new(WithheldKind::NoGrant, text)))
}

fn nested(process: &str) -> Withheld {
    let process = process.to_lowercase();
    let named = |names: &[&str]| names.iter().any(|name| process.contains(name));
    let switch = if named(&["codex"]) {
        "pass --sandbox danger-full-access to codex"
    } else if named(&["swift"]) {
        "pass --disable-sandbox to swift"
    } else if named(&["chrom", "electron", "headless"]) {
        "pass --no-sandbox to the browser"
    } else {
        "codex --sandbox danger-full-access, swift build --disable-sandbox, Chromium's \
         --no-sandbox, or the sandbox setting of claude or gemini"
    };
    let text = format!(
        "The program tried to start a nested sandbox inside Leash's. Turn off the inner \
         sandbox: {switch}. Leash still confines it."
    );
    Withheld::new(WithheldKind::NestedSandbox, text)
}
