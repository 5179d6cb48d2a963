//! `leash config`: shows and edits `config.toml`.

mod args;
mod report;
mod show;

use std::ffi::OsString;
use std::process::Command;

use leash_config::{Config, Context, Edit, Scope};
use leash_policy::text::{printable, shell_path, short_path};
use leash_policy::{NetworkMode, Platform};
use leash_sandbox::internal::{Site, agents, resolve};

use self::args::Action;
use crate::args::Arguments;
use crate::failure::Failure;
use crate::output::{print, say};
use crate::request;

pub fn main(arguments: &[OsString]) -> Result<i32, Failure> {
    let (action, global) = args::parse(arguments)?;
    let site = match action {
        Action::Help | Action::Path => Site::here()?,
        _ => request::site_outside_runs()?,
    };
    match action {
        Action::Help => print(args::HELP)?,
        Action::Path => print(&format!("{}\n", site.context().config_file().display()))?,
        Action::Show { json } => show::run(&site, global, json)?,
        Action::OpenEditor => return open_editor(&site),
        Action::Change(edit) => change(&site, edit, global)?,
    }
    Ok(0)
}

fn change(site: &Site, mut edit: Edit, global: bool) -> Result<(), Failure> {
    let context = site.context();
    let scope = match global {
        true => Scope::Global,
        false => Scope::Project(Config::load(&context)?.project_folder(&site.place())),
    };
    edit.anchor(&context, &scope, &site.place())?;
    let changed = leash_config::apply(&context, &scope, &[edit.clone()])?.changed();
    let whom = scope.folder().map_or("every project".to_owned(), |at| short_path(at, &site.home));
    let removes = matches!(
        edit,
        Edit::RemoveVolume { .. }
            | Edit::UnsetVariable { .. }
            | Edit::RemoveDeny { .. }
            | Edit::RemoveHost(_)
    );
    if removes && !changed {
        return Err(Failure::failed(format!(
            "there is no such setting for {whom}. `leash config show` says where each is set{}",
            if global { "" } else { "; a global one needs --global" }
        )));
    }
    say(format!("{} for {whom}", if changed { "saved" } else { "already so" }));
    if let Some(caveat) = caveat(site, &context, &scope, &edit) {
        say(caveat);
    }
    if let Err(failure) = try_resolving(site) {
        say(format!("runs here won't start yet: {failure}"));
    }
    Ok(())
}

/// A valid setting may still be one that this system can't enforce.
fn try_resolving(site: &Site) -> Result<(), Failure> {
    let Some(platform) = Platform::HOST else { return Ok(()) };
    resolve(site, &request::build(&Arguments::default(), site, site)?, platform)?;
    Ok(())
}

/// Why a saved setting won't yet do what its author probably expects.
fn caveat(site: &Site, context: &Context, scope: &Scope, edit: &Edit) -> Option<String> {
    match edit {
        Edit::SetAgent { name, allow: Some(true) } => {
            let missing = agents::offer(site, name, Platform::HOST?)?.missing;
            let folders: Vec<_> = missing.iter().map(|path| shell_path(path, &site.home)).collect();
            let folders = folders.join(" ");
            (!missing.is_empty()).then(|| {
                format!("{name} keeps no log-in until its folder exists: mkdir -p {folders}")
            })
        }
        Edit::SetVolume(spec) => {
            let host = spec.resolve(context, scope.folder().unwrap_or(&site.cwd)).ok()?.host.path;
            let shown = short_path(&host, &site.home);
            (!host.exists()).then(|| format!("{shown} does not exist, so runs skip it for now"))
        }
        Edit::AllowHost(_) => {
            let settings = Config::load(context).ok()?.settings(&site.place()).ok()?;
            let mode = settings.network().mode;
            (!matches!(mode, NetworkMode::Ask | NetworkMode::Allowlist)).then(|| {
                format!(
                    "the network mode here is {mode}. Allowed hosts only count with `--network`, \
                     or `mode` in the file, set to ask or allowlist"
                )
            })
        }
        _ => None,
    }
}

fn open_editor(site: &Site) -> Result<i32, Failure> {
    let context = site.context();
    let file = leash_config::create_file(&context)?;
    let editor = site.variable("VISUAL").or(site.variable("EDITOR")).unwrap_or("vi".as_ref());
    // The variable may hold options, as in `code --wait`.
    let mut script = editor.to_owned();
    script.push(" \"$1\"");
    let status = Command::new("/bin/sh").arg("-c").arg(script).arg("sh").arg(&file).status();
    if !status.is_ok_and(|status| status.success()) {
        let editor = printable(editor);
        return Err(Failure::failed(format!(
            "the editor `{editor}` failed. Check VISUAL and EDITOR"
        )));
    }
    let problems = Config::load(&context)?.problems();
    problems.iter().for_each(say);
    Ok(i32::from(!problems.is_empty()))
}
