//! The loaded file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use leash_policy::Origin;

use crate::document::{Document, Node};
use crate::layer::{Layer, expand_deny};
use crate::path::identity;
use crate::project::{self, Matches};
use crate::{Context, Error, Place, Project, schema, store};

/// `config.toml` as it was when it was loaded.
///
/// Loading checks the syntax of the whole file. A project's entry is only read, and only has to
/// make sense, when it is asked about.
pub struct Config {
    pub(crate) context: Context,
    pub(crate) document: Document,
}

impl Config {
    /// A missing file is an empty one.
    pub fn load(context: &Context) -> Result<Self, Error> {
        let file = context.config_file();
        let text = store::load(&file)?;
        Ok(Self { context: context.clone(), document: Document::parse(file, text)? })
    }

    pub fn empty(context: &Context) -> Self {
        Self { context: context.clone(), document: Document::empty(context.config_file()) }
    }

    /// The folder that "this project" means at `place`.
    pub fn project_folder(&self, place: &Place) -> PathBuf {
        Matches::find(&self.document, &self.context, place).project_folder(&self.context, place)
    }

    /// Every project in the order of the file, one for each folder.
    pub fn projects(&self) -> Vec<Project> {
        self.grouped().into_iter().map(|(project, _)| project).collect()
    }

    /// The first fault of each scope, also of those that no run here would read.
    pub fn problems(&self) -> Vec<Error> {
        let context = &self.context;
        let global = schema::global(&self.document, context);
        let mut results = vec![global.and_then(|layer| self.check(&layer, context.home()))];
        results.extend(self.grouped().into_iter().map(|(project, entries)| {
            let unexpanded = || entries[0].error(project::key_problem(entries[0], context));
            let folder = project.folder.ok_or_else(unexpanded)?;
            self.check(&schema::project(&entries, context)?, &folder)
        }));
        results.into_iter().filter_map(Result::err).collect()
    }

    /// The lines that are tolerated and have no effect.
    pub fn ignored_keys(&self) -> Vec<Origin> {
        let tables = self.document.root().get("leash").into_iter();
        let tables = tables.chain(project::entries(&self.document));
        tables.filter_map(|table| table.get(schema::IGNORED_KEY)).map(Node::origin).collect()
    }

    fn check(&self, layer: &Layer, base: &Path) -> Result<(), Error> {
        layer.check_conflicts(&self.context, base)?;
        for entry in &layer.volumes {
            entry.volume(&self.context, base)?;
        }
        for (node, _) in &layer.denies {
            expand_deny(&self.context, *node, [base])?;
        }
        Ok(())
    }

    fn grouped(&self) -> Vec<(Project, Vec<Node<'_>>)> {
        let mut groups = Vec::<(Project, Vec<_>)>::new();
        let mut positions = HashMap::new();
        for entry in project::entries(&self.document) {
            let folder = project::folder_of(entry, &self.context).map(|path| identity(&path));
            let name = folder.clone().unwrap_or_else(|| entry.key().into());
            let position = *positions.entry(name).or_insert(groups.len());
            if position == groups.len() {
                let exists = folder.as_deref().is_some_and(Path::is_dir);
                let key = entry.key().to_owned();
                groups.push((Project { key, folder, exists, origin: entry.origin() }, Vec::new()));
            }
            groups[position].1.push(entry);
        }
        groups
    }
}
