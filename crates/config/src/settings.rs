//! Layers the global tables and a project's into what one run gets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use leash_policy::{Access, HostRule, NetworkMode, NetworkPolicy, Origin};

use crate::layer::{Layer, expand_deny};
use crate::path::identity;
use crate::project::Matches;
use crate::{Config, ConfigPath, Context, Error, Place, Project, Volume, schema};

/// A value, where it came from, and the weaker ones that it replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting<T> {
    pub value: T,
    pub origin: Origin,
    pub overrides: Vec<(T, Origin)>,
}

impl<T> Setting<T> {
    /// A setting that takes the place of `weaker` ones.
    pub fn over(value: T, origin: Origin, weaker: impl IntoIterator<Item = Self>) -> Self {
        let chain = |old: Self| [(old.value, old.origin)].into_iter().chain(old.overrides);
        Self { value, origin, overrides: weaker.into_iter().flat_map(chain).collect() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deny {
    pub access: Access,
    pub path: ConfigPath,
}

/// What the file gives a run at one place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The entry that matched.
    pub project: Option<Project>,
    /// Where a setting for "this project" is saved.
    pub project_folder: PathBuf,
    /// An agent that is absent is asked about.
    pub agents: BTreeMap<String, Setting<bool>>,
    /// Their sources may be missing.
    pub volumes: Vec<Setting<Volume>>,
    /// Global volumes that the project switches off. The origin is the `false` line.
    pub cancelled: Vec<Setting<Volume>>,
    pub variables: BTreeMap<String, Setting<String>>,
    pub denies: Vec<Setting<Deny>>,
    pub network_mode: Option<Setting<NetworkMode>>,
    pub hosts: Vec<HostRule>,
    /// Safe to print.
    pub warnings: Vec<String>,
}

impl Config {
    pub fn settings(&self, place: &Place) -> Result<Settings, Error> {
        self.layered(place, Matches::find(&self.document, &self.context, place))
    }

    /// What `place` would get if no project had an entry.
    pub fn global_settings(&self, place: &Place) -> Result<Settings, Error> {
        self.layered(place, Matches::default())
    }

    fn layered(&self, place: &Place, matches: Matches) -> Result<Settings, Error> {
        let context = &self.context;
        let global = schema::global(&self.document, context)?;
        global.check_conflicts(context, &place.cwd)?;
        let project_folder = matches.project_folder(context, place);
        let mut settings = Settings { project_folder, ..Settings::default() };

        let mut own = Layer::default();
        if let Some(level) = matches.own() {
            own = schema::project(&level.entries, context)?;
            own.check_conflicts(context, &level.folder)?;
            let (key, origin) = (level.entries[0].key().to_owned(), level.entries[0].origin());
            let folder = Some(level.folder.clone());
            settings.project = Some(Project { key, folder, exists: true, origin });
        }
        // A command can plant `sub/.git`, so what an enclosing entry switches off stays off.
        if let Some(level) = matches.levels.first().filter(|_| matches.own().is_none()) {
            own = schema::project(&level.entries, context)?.restrictions_on(&global);
        }
        settings.add_values(&global);
        settings.add_values(&own);
        settings.add_volumes(context, (&global, &place.cwd), &own)?;

        // A global `./.env` must hold wherever in the project the run starts.
        let project = settings.project_folder.clone();
        let bases = [place.checkout.as_ref(), Some(&place.cwd), Some(&project)];
        settings.add_denies(context, &global, bases.into_iter().flatten())?;
        // Likewise, no repository's edge stops a deny.
        for level in &matches.levels {
            let layer = schema::project(&level.entries, context)?;
            settings.add_denies(context, &layer, level.twin.iter().chain([&level.folder]))?;
        }
        settings.warnings = matches.warnings;
        Ok(settings)
    }
}

impl Settings {
    pub fn network(&self) -> NetworkPolicy {
        let mut network = NetworkPolicy { rules: self.hosts.clone(), ..NetworkPolicy::default() };
        if let Some(mode) = &self.network_mode {
            (network.mode, network.origin) = (mode.value, mode.origin.clone());
        }
        network
    }

    /// Adds a volume in place of any with the same host path or the same target.
    pub fn set_volume(&mut self, volume: Volume, origin: Origin) {
        let host = identity(&volume.host.path);
        let replaced: Vec<_> = (self.volumes)
            .extract_if(.., |old| {
                (volume.target.is_some() && old.value.target == volume.target)
                    || identity(&old.value.host.path) == host
            })
            .collect();
        self.volumes.push(Setting::over(volume, origin, replaced));
    }

    /// Lines of one layer that name the same thing agree, so the first one speaks for them.
    fn add_values(&mut self, layer: &Layer) {
        let agents: BTreeMap<_, _> = layer.agents.iter().rev().map(|at| (at.0.key(), at)).collect();
        for (name, (node, allow)) in agents {
            let setting = Setting::over(*allow, node.origin(), self.agents.remove(name));
            self.agents.insert(name.to_owned(), setting);
        }
        let variables: BTreeMap<_, _> =
            layer.variables.iter().rev().map(|at| (at.key(), at)).collect();
        for (name, node) in variables {
            let old = self.variables.remove(name);
            let setting = Setting::over(node.value().to_owned(), node.origin(), old);
            self.variables.insert(name.to_owned(), setting);
        }
        if let Some((node, mode)) = layer.modes.first() {
            self.network_mode = Some(Setting::over(*mode, node.origin(), self.network_mode.take()));
        }
        self.hosts.extend(layer.host_rules().filter(|rule| rule.allow));
    }

    fn add_volumes(
        &mut self,
        context: &Context,
        (global, cwd): (&Layer, &Path),
        own: &Layer,
    ) -> Result<(), Error> {
        let folder = &self.project_folder;
        let mut own_hosts = BTreeMap::new();
        let mut own_volumes = Vec::new();
        for entry in &own.volumes {
            let host = entry.identity(context, folder);
            if own_hosts.contains_key(&host) {
                continue;
            }
            if let Some(volume) = entry.volume(context, folder)? {
                own_volumes.push((host.clone(), Setting::over(volume, entry.node.origin(), [])));
            }
            own_hosts.insert(host, entry);
        }
        let mut seen = BTreeSet::new();
        for entry in &global.volumes {
            let host = entry.identity(context, cwd);
            let project_line = own_hosts.get(&host);
            let volume = match entry.volume(context, cwd) {
                Ok(Some(volume)) if seen.insert(host.clone()) => volume,
                // A path that this run doesn't use may name an unset variable.
                Err(error) if project_line.is_none() => return Err(error),
                _ => continue,
            };
            let inherited = Setting::over(volume.clone(), entry.node.origin(), []);
            let stronger = own_volumes.iter_mut().find(|(other, own)| {
                *other == host || (volume.target.is_some() && own.value.target == volume.target)
            });
            match (stronger, project_line) {
                (Some((_, own)), _) => own.overrides.push((volume, inherited.origin)),
                (None, Some(line)) => {
                    self.cancelled.push(Setting::over(volume, line.node.origin(), [inherited]));
                }
                (None, None) => self.volumes.push(inherited),
            }
        }
        self.volumes.extend(own_volumes.into_iter().map(|(_, setting)| setting));
        Ok(())
    }

    /// A relative deny holds in each of `bases`, of which the first is the one it is surely for.
    fn add_denies<'p>(
        &mut self,
        context: &Context,
        layer: &Layer,
        bases: impl Iterator<Item = &'p PathBuf> + Clone,
    ) -> Result<(), Error> {
        for (node, access) in &layer.denies {
            let mut paths = Vec::<ConfigPath>::new();
            for path in expand_deny(context, *node, bases.clone())? {
                // Linux refuses to start with a write deny on an absent path that could be made.
                let wanted = paths.is_empty()
                    || *access != Access::Write
                    || path.path.symlink_metadata().is_ok();
                if wanted && paths.iter().all(|other| other.path != path.path) {
                    paths.push(path);
                }
            }
            let deny = |path| Setting::over(Deny { access: *access, path }, node.origin(), []);
            self.denies.extend(paths.into_iter().map(deny));
        }
        self.hosts.extend(layer.host_rules().filter(|rule| !rule.allow));
        Ok(())
    }
}
