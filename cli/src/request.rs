//! Joins the command line with the config.

use std::path::{Component, Path, PathBuf};

use leash_config::{Config, Mode, Volume};
use leash_policy::{Access, Origin};
use leash_sandbox::internal::{Directive, Request, Site, is_nested};

use crate::args::Arguments;
use crate::failure::Failure;

/// Where a question about runs was typed. Inside one, the settings and most paths look absent, so
/// any answer would be wrong.
pub fn site_outside_runs() -> Result<Site, Failure> {
    if is_nested() {
        return Err(Failure::failed(
            "this is inside a sandbox, where Leash's settings and journals are hidden. Run it in \
             another terminal",
        ));
    }
    Ok(Site::here()?)
}

/// The request for a run at `site`. The user typed its paths at `typed_at`, which is somewhere
/// else under `--worktree`.
pub fn build(arguments: &Arguments, site: &Site, typed_at: &Site) -> Result<Request, Failure> {
    let context = site.context();
    let config =
        if arguments.no_config { Config::empty(&context) } else { Config::load(&context)? };
    let mut settings = config.settings(&site.place())?;
    for (volume, origin) in &arguments.volumes {
        settings.set_volume(volume.resolve(&context, &typed_at.cwd)?, origin.clone());
    }

    let mut directives = arguments.directives.clone();
    let moved = site.project() != typed_at.project();
    if moved {
        // The original stays readable, so its denies still have work to do.
        settings.denies.extend(config.settings(&typed_at.place())?.denies);
        for volume in &mut settings.volumes {
            if matches!(volume.origin, Origin::Config { .. }) {
                follow_to_worktree(&mut volume.value, site.project(), typed_at.project());
            }
        }
        directives = directives.iter().flat_map(|typed| in_both(typed, site, typed_at)).collect();
    }
    let mut variables = site.forward(&arguments.forwarded)?;
    variables.extend(arguments.variables.iter().cloned());
    Ok(Request {
        command: arguments.command.clone(),
        directives,
        variables,
        network: arguments.network.clone(),
        hosts: arguments.hosts.clone(),
        settings,
        uses_config: !arguments.no_config,
        own_programs: own_programs(),
        original_checkout: moved.then(|| typed_at.project().to_owned()),
        ..Request::default()
    })
}

/// A directive means the path where it was typed. A deny on a file of the original checkout also
/// means the worktree's copy of it, or `-r secret.txt` would hide nothing.
fn in_both(typed: &Directive, worktree: &Site, original: &Site) -> Vec<Directive> {
    let path: PathBuf = original.absolute(&typed.path).components().collect();
    let inside = path.strip_prefix(original.project()).ok().filter(|_| !typed.grant);
    let copy = inside.filter(|rest| !rest.as_os_str().is_empty() && !rest.starts_with(".git"));
    let copy = copy.map(|rest| worktree.project().join(rest)).filter(|copy| copy.exists());
    [path].into_iter().chain(copy).map(|path| Directive { path, ..typed.clone() }).collect()
}

/// A volume that is part of the project means the worktree's copy. What git did not copy, such as
/// an ignored folder, is the original's, and is read-only with the rest of it.
fn follow_to_worktree(volume: &mut Volume, worktree: &Path, original: &Path) {
    let host = &mut volume.host;
    let inside = host.path.strip_prefix(original).ok().filter(|_| host.relative_to.is_some());
    let Some(rest) = inside.filter(|rest| rest.components().all(|c| c != Component::ParentDir))
    else {
        return;
    };
    let copy: PathBuf = worktree.iter().chain(rest).collect();
    if copy.exists() {
        (host.path, host.relative_to) = (copy, Some(worktree.to_owned()));
    } else {
        volume.mode = if volume.mode.rights().has(Access::Exec) { Mode::Rx } else { Mode::Ro };
    }
}

/// This program and its sibling, or the whole application that they are part of.
fn own_programs() -> Vec<PathBuf> {
    let Ok(this) = std::env::current_exe().and_then(|path| path.canonicalize()) else {
        return Vec::new();
    };
    let is_bundle = |folder: &&Path| folder.extension().is_some_and(|end| end == "app");
    match this.ancestors().find(is_bundle) {
        Some(bundle) => vec![bundle.to_owned()],
        None => {
            let siblings =
                ["leash", "leash-trace", "leash-app"].map(|name| this.with_file_name(name));
            siblings
                .into_iter()
                .filter(|sibling| *sibling != this && sibling.exists())
                .chain([this.clone()])
                .collect()
        }
    }
}
