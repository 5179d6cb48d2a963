//! Creates what a run needs beforehand, and looks over what it left behind.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use leash_policy::text::short_path;
use leash_policy::{Extent, Rule, Tier};

use crate::Error;
use crate::paths::Kind;
use crate::plan::{Creation, Plan};
use crate::resolve::draft::entries_with_prefix;
use crate::resolve::repository::COMMONDIR;
use crate::temp::random_name;

/// Creates the plan's files and folders. Returns those that could not be made.
pub(crate) fn create_all(plan: &Plan) -> Vec<PathBuf> {
    let failed = plan.creations.iter().filter(|creation| create(creation).is_err());
    failed.map(|creation| creation.path.clone()).collect()
}

fn create(creation: &Creation) -> io::Result<()> {
    let Creation { path, kind, mode, .. } = creation;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let made = match kind {
        Kind::Folder => DirBuilder::new().mode(*mode).create(path),
        _ => File::options().write(true).create_new(true).mode(*mode).open(path).map(drop),
    };
    made.or_else(|cause| if cause.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(cause) })
}

/// Takes back, when dropped, what was made in the project and stayed empty.
pub(crate) struct Tidy {
    home: PathBuf,
    provisional: Vec<PathBuf>,
    /// Guards that Linux could not enforce, each with what was there before the run.
    uncovered: Vec<(Rule, Vec<PathBuf>)>,
}

impl Tidy {
    pub fn new(plan: &Plan) -> Self {
        let provisional = plan.creations.iter().filter(|creation| creation.provisional);
        let guards = plan.uncovered.iter().filter(|rule| rule.tier == Tier::Guard);
        let before =
            |rule: &Rule| if rule.extent == Extent::Prefix { present(rule) } else { vec![] };
        Self {
            home: plan.site.home.clone(),
            provisional: provisional.map(|creation| creation.path.clone()).collect(),
            uncovered: guards.map(|rule| (rule.clone(), before(rule))).collect(),
        }
    }

    /// Warns of each guarded path that has appeared.
    pub fn inspect(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (rule, before) in &self.uncovered {
            for path in present(rule).into_iter().filter(|path| !before.contains(path)) {
                let shown = short_path(&path, &self.home);
                let action = match (rule.origin == COMMONDIR).then(|| move_aside(&path)) {
                    Some(Ok(aside)) => format!("It is now {}", short_path(&aside, &self.home)),
                    Some(Err(error)) => format!("Remove it before you run git here: Leash {error}"),
                    None => "Look at it before anything uses it outside Leash".to_owned(),
                };
                let origin = &rule.origin;
                warnings.push(format!(
                    "{shown} appeared during the run, and {origin} can't cover an absent path on \
                     Linux. {action}"
                ));
            }
        }
        warnings.dedup();
        warnings
    }
}

impl Drop for Tidy {
    fn drop(&mut self) {
        for path in &self.provisional {
            let _ = match path.symlink_metadata() {
                Ok(found) if found.is_file() && found.len() == 0 => fs::remove_file(path),
                _ => fs::remove_dir(path),
            };
        }
    }
}

fn present(rule: &Rule) -> Vec<PathBuf> {
    match rule.extent {
        Extent::Prefix => entries_with_prefix(&rule.path),
        _ => rule.path.symlink_metadata().map(|_| rule.path.clone()).into_iter().collect(),
    }
}

/// The new name is random, or the command could have taken it first.
fn move_aside(path: &Path) -> Result<PathBuf, Error> {
    let aside = path.with_extension(format!("planted-{}", random_name()?));
    fs::rename(path, &aside).map_err(|cause| Error::at("move", path, cause))?;
    Ok(aside)
}
