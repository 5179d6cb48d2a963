//! What the window can ask of the app. `ui/src/bindings.ts` is generated from the table below.

#[cfg(test)]
mod bindings;
mod change;
mod denials;
mod reach;
mod scope;
pub mod status;

use std::path::PathBuf;

use tauri::AppHandle;

pub use self::denials::denial_key;
use crate::activity::QuestionId;
use crate::failure::Failure;
use crate::undo::{self, Saved};
use crate::window::Route;
use crate::{app, approve, history, tool};

/// Commands touch the disk, so each runs on a thread that may block.
macro_rules! commands {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty = $function:path;)*) => {
        $(
            #[tauri::command]
            async fn $name(handle: AppHandle, $($argument: $kind),*) -> Result<$result, Failure> {
                let app = app::of(&handle).ok_or_else(|| Failure::new("Leash is still starting."))?;
                tauri::async_runtime::spawn_blocking(move || $function(&app, $($argument),*)).await?
            }
        )*

        pub fn handler() -> impl Fn(tauri::ipc::Invoke) -> bool + Send + Sync + 'static {
            tauri::generate_handler![$($name),*]
        }

        #[cfg(test)]
        fn describe(bindings: &mut bindings::Bindings) {
            $(
                let arguments = [$((stringify!($argument), bindings.name::<$kind>())),*];
                bindings.command::<$result>(stringify!($name), &arguments);
            )*
        }
    };
}

// A `project` of `None` is the global scope.
commands! {
    get_status() -> status::Status = status::get;
    take_route() -> Option<Route> = status::take_route;
    set_launch_at_login(on: bool) -> () = status::set_launch_at_login;
    install_tool() -> String = tool::install;
    run_doctor() -> tool::doctor::Checkup = tool::doctor::run;

    list_runs() -> Vec<history::RunSummary> = history::list;
    get_run(id: String) -> denials::RunDetail = denials::detail;
    mark_seen() -> () = denials::mark_seen;
    stop_run(id: String) -> () = denials::stop;
    answer(id: QuestionId, answer: approve::Answer) -> () = approve::answer;
    allow(project: Option<PathBuf>, grant: denials::Grant) -> Saved = denials::allow;
    mute(mute: denials::MuteKey) -> Saved = denials::mute;
    unmute(mute: denials::MuteKey) -> Saved = denials::unmute;
    undo_change(id: u32) -> () = undo::revert;

    list_projects() -> scope::Projects = scope::projects;
    get_scope(project: Option<PathBuf>) -> scope::ScopePage = scope::page;
    reveal_variable(project: Option<PathBuf>, name: String) -> String = scope::reveal;
    change_scope(project: Option<PathBuf>, change: change::Change) -> Saved = change::apply;
    choose_project() -> Option<String> = change::choose_project;
    choose_path(project: Option<PathBuf>, folder: bool) -> Option<String> = change::choose_path;

    get_reach(project: PathBuf, agent: Option<String>) -> reach::Reach = reach::list;
    check_reach(project: PathBuf, agent: Option<String>, probe: reach::Probe, target: String) -> reach::Verdict = reach::check;
}
