//! From a workspace member's folder, grants the build outputs and lock files above it.

use std::ffi::OsStr;
use std::path::Path;

use leash_policy::{Origin, Rights};

use super::draft::Draft;
use super::preset;
use crate::paths::Kind;

pub(super) fn add(draft: &mut Draft, program: Option<&OsStr>) {
    let site = draft.site;
    let program = program.and_then(|program| Path::new(program).file_name());
    for folder in site.cwd.ancestors().skip(1).take_while(|at| at.starts_with(site.project())) {
        for (_, part) in preset::parts(draft.platform) {
            let is_its_tool = part.programs.iter().any(|name| program == Some(OsStr::new(name)));
            for workspace in part.workspaces {
                if draft.paths.resolve(&folder.join(workspace.marker)).kind == Kind::File {
                    for output in workspace.outputs {
                        add_output(draft, folder, output, is_its_tool);
                    }
                }
            }
        }
    }
}

fn add_output(draft: &mut Draft, folder: &Path, output: &str, is_its_tool: bool) {
    let origin = Origin::Default("the workspace's build outputs and lock files");
    let path = folder.join(output.trim_end_matches(['/', '*']));
    // A link here would turn the grant on whatever it points at.
    if !draft.paths.resolve(&path).links.is_empty() {
        return;
    }
    if output.ends_with('*') {
        return draft.offer_prefix(&path, Rights::READ | Rights::WRITE, origin);
    }
    // An empty folder doesn't show in `git status`; an empty file would.
    let creation = match output.ends_with('/') {
        true => draft.create(&path, Kind::Folder, 0o777),
        false if is_its_tool => draft.create(&path, Kind::File, 0o666),
        false => None,
    };
    if let Some(creation) = creation {
        creation.provisional = true;
    }
    if let Some(rule) = draft.offer(&path, Rights::ALL, origin) {
        rule.lifts_guards = false;
    }
}
