//! `leash config show`.

use std::path::Path;

use leash_config::{Config, Place};
use leash_policy::text::{printable, short_path};
use leash_sandbox::internal::Site;

use super::report::{Item, Line, Report};
use crate::failure::Failure;
use crate::output::{print, warn};

/// Longer lines push their origin along instead of everyone's.
const MAX_COLUMN: usize = 48;

pub fn run(site: &Site, global: bool, json: bool) -> Result<(), Failure> {
    let context = site.context();
    let config = Config::load(&context)?;
    let settings = match global {
        true => config.global_settings(&Place::folder(&site.cwd))?,
        false => config.settings(&site.place())?,
    };
    settings.warnings.iter().for_each(warn);
    let report = Report::new(&context.config_file(), &settings);
    if json {
        let text =
            serde_json::to_string_pretty(&report).map_err(|e| Failure::failed(e.to_string()))?;
        return print(&format!("{text}\n"));
    }
    let short = |path: &str| short_path(Path::new(path), &site.home);
    let project = match &report.project {
        Some(project) => format!("{} ({})", short(&project.folder), cite(&project.origin)),
        None if global => "none, as --global was given".to_owned(),
        None => format!("no entry yet for {}", short_path(&settings.project_folder, &site.home)),
    };
    let absent = if context.config_file().exists() { "" } else { " (not created yet)" };
    let file = printable(&report.file);
    print(&format!("File: {file}{absent}\nProject: {project}\n{}", tables(&report, short)))
}

fn tables(report: &Report, short: impl Fn(&str) -> String) -> String {
    let agents =
        section("Agents", &report.agents, |agent| format!("{}: {}", agent.name, agent.decision));
    let volumes = section("Volumes", &report.volumes, |volume| {
        let host = short(&volume.host);
        let target = volume.target.as_ref().map(|target| format!(" at {}", printable(target)));
        let missing = if volume.missing { ", missing" } else { "" };
        match volume.disabled {
            true => format!("{host} (disabled)"),
            false => format!("{host}{} ({}{missing})", target.unwrap_or_default(), volume.mode),
        }
    });
    let variables = section("Variables", &report.variables, |variable| {
        let moved = variable.macos_value.as_ref();
        let moved = moved.map(|value| format!(" (rewritten to {} on macOS)", printable(value)));
        let (name, value) = (printable(&variable.name), printable(&variable.value));
        format!("{name}={value}{}", moved.unwrap_or_default())
    });
    let denies =
        section("Denies", &report.denies, |deny| format!("{} {}", deny.access, short(&deny.path)));
    let network =
        section("Network", [&report.network], |network| format!("mode: {}", network.mode));
    let hosts = section("Hosts", &report.hosts, |rule| {
        format!("{} {}", if rule.allow { "allow" } else { "deny" }, rule.host)
    });

    let lines = [agents, volumes, variables, denies, network, hosts].concat();
    let widths = lines.iter().map(|(left, _)| left.chars().count());
    let width = widths.filter(|width| *width <= MAX_COLUMN).max().unwrap_or_default();
    let line = |(left, right): &(String, String)| format!("{left:width$}  {right}");
    lines.iter().map(|pair| format!("{}\n", line(pair).trim_end())).collect()
}

/// A heading and its lines, each with its origin.
fn section<'a, T: 'a>(
    title: &str,
    items: impl IntoIterator<Item = &'a Item<T>>,
    describe: impl Fn(&T) -> String,
) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for item in items {
        if lines.is_empty() {
            lines.push((format!("\n{title}"), String::new()));
        }
        lines.push((format!("  {}", describe(&item.value)), cite(&item.origin)));
        for weaker in &item.overrides {
            lines
                .push((format!("    overrides {}", describe(&weaker.value)), cite(&weaker.origin)));
        }
    }
    lines
}

fn cite(origin: &Option<Line>) -> String {
    origin.as_ref().map_or("default".to_owned(), |at| format!("config.toml:{}", at.line))
}
