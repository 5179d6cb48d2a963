//! Compiles a policy to a Seatbelt profile.
//!
//! All allows come before all denies. A deny names the wildcard and every narrower operation that
//! is allowed anywhere, since the narrower one would win in any order.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use leash_policy::resolved::{ancestors, is_inside, parent};
use leash_policy::{Access, Extent, Platform, Policy, Rule, Tier};

use super::network;
use super::syntax::{Sbpl, filter, without};
use crate::Error;

/// `TIOCSTI`, which types into a terminal. Not every macOS knows it by name.
const TYPE_INTO_TERMINAL: &str = "(ioctl-command #x80017472)";

const TYPICAL_RULE_BYTES: usize = 400;

/// What a profile needs besides the policy.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProfileOptions<'a> {
    /// Marks this run's denials in the log.
    pub tag: &'a str,
    /// The terminals that the command's standard streams are on.
    pub terminals: &'a [PathBuf],
    /// The files that its standard streams are redirected to.
    pub redirected: &'a [PathBuf],
    /// The loopback port of this run's proxy.
    pub proxy_port: Option<u16>,
}

impl<'a> ProfileOptions<'a> {
    /// For `--print-profile`. No proxy is started, so its port is only an example.
    pub fn for_printing(plan: &'a crate::plan::Plan) -> Self {
        const EXAMPLE_PORT: u16 = 49152;
        let proxy_port = plan.policy.network.needs_proxy().then_some(EXAMPLE_PORT);
        Self { tag: &plan.tag, proxy_port, ..Self::default() }
    }
}

/// The whole profile, with no parameters or imports.
pub fn compile(policy: &Policy, options: ProfileOptions) -> Result<String, Error> {
    let mut text = include_str!("base.sb").replace("@TAG@", options.tag);
    text.reserve(policy.rules().len() * TYPICAL_RULE_BYTES);
    let mut sbpl = Sbpl { text, tag: options.tag };
    if !options.terminals.is_empty() {
        sbpl.comment("The terminal that the run started on.");
        let terminals = literals(options.terminals.iter().map(PathBuf::as_path))?;
        sbpl.allow("file-read* file-write* file-ioctl", &terminals);
    }
    // A name that no profile can hold is no reason to refuse the run.
    let redirected = options.redirected.iter().filter_map(|file| filter(file, Extent::Entry).ok());
    let redirected: Vec<_> = redirected.collect();
    if !redirected.is_empty() {
        sbpl.comment("cat and Node call fstat() on a redirected stream, which counts as a read.");
        sbpl.allow("file-read-metadata", &redirected);
    }
    if policy.keychain {
        sbpl.text.extend(["\n", include_str!("keychain.sb")]);
    }
    network::add(&mut sbpl, &policy.network, options.proxy_port);

    let compiler = Compiler::new(policy)?;
    compiler.add_grants(&mut sbpl)?;
    compiler.add_restrictions(&mut sbpl)?;
    compiler.add_pins(&mut sbpl)?;
    sbpl.comment("No typing into the parent's terminal.");
    sbpl.deny("file-ioctl", &[TYPE_INTO_TERMINAL.to_owned()]);
    Ok(sbpl.text)
}

/// A rule, and the filter for the paths that it reaches.
struct Filtered<'a> {
    rule: &'a Rule,
    filter: String,
}

struct Compiler<'a> {
    policy: &'a Policy,
    grants: Vec<Filtered<'a>>,
    restrictions: Vec<Filtered<'a>>,
    /// For each guard, the numbers of the grants that lie inside it.
    inside: HashMap<*const Rule, Vec<usize>>,
}

impl<'a> Compiler<'a> {
    fn new(policy: &'a Policy) -> Result<Self, Error> {
        let filtered =
            policy.rules().iter().map(|rule| Ok(Filtered { rule, filter: reach(rule)? }));
        let mut all = filtered.collect::<Result<Vec<_>, Error>>()?;
        all.sort_by(|a, b| a.filter.cmp(&b.filter));
        let (grants, restrictions): (Vec<_>, _) =
            all.into_iter().partition(|one| one.rule.tier == Tier::Grant);
        let mut inside = HashMap::<_, Vec<_>>::default();
        for (number, grant) in grants.iter().enumerate() {
            for guard in policy
                .rules_at(&grant.rule.path)
                .into_iter()
                .filter(|rule| rule.tier == Tier::Guard)
            {
                inside.entry(std::ptr::from_ref(guard)).or_default().push(number);
            }
        }
        Ok(Self { policy, grants, restrictions, inside })
    }

    fn add_grants(&self, sbpl: &mut Sbpl) -> Result<(), Error> {
        sbpl.comment("Grants.");
        for (access, operations) in [
            (Access::Read, "file-read*"),
            (Access::Write, "file-write*"),
            (Access::Exec, "process-exec"),
            (Access::Connect, "network-bind network-inbound network-outbound"),
        ] {
            let granting = self.grants.iter().filter(|grant| grant.rule.rights.has(access));
            let mut filters: Vec<_> = granting.map(|grant| &grant.filter).collect();
            filters.dedup();
            sbpl.allow(operations, &filters);
        }
        sbpl.comment("realpath() looks at each folder and link on the way to a grant.");
        let links = self.policy.links.iter().map(|link| link.path.as_path());
        let ends = self.grants.iter().filter_map(|grant| parent(&grant.rule.path)).chain(links);
        let mut seen = HashSet::default();
        let mut on_the_way = Vec::new();
        for end in ends {
            on_the_way.extend(ancestors(end).take_while(|step| seen.insert(step.as_os_str())));
        }
        on_the_way.retain(|step| !self.policy.decide(Access::Read, step).allowed);
        on_the_way.sort_unstable_by_key(|step| step.as_os_str());
        sbpl.allow("file-read-metadata", &literals(on_the_way)?);
        Ok(())
    }

    fn add_restrictions(&self, sbpl: &mut Sbpl) -> Result<(), Error> {
        let hidden = self.blocked(Access::Read, false)?;
        sbpl.comment(
            "Denies, guards and Leash's own files. A guard leaves out what a grant names.",
        );
        sbpl.deny("file-read-data file-read-xattr", &hidden);
        sbpl.deny("file-read* file-read-metadata", &self.blocked(Access::Read, true)?);
        sbpl.deny("file-write* file-link", &self.blocked(Access::Write, false)?);
        let unrunnable = self.blocked(Access::Exec, false)?;
        sbpl.deny("process-exec file-map-executable file-link", &unrunnable);
        let sockets = self.blocked(Access::Connect, false)?;
        sbpl.deny("network-bind network-inbound network-outbound", &sockets);
        sbpl.comment("What can't be read can't be given another name either.");
        sbpl.deny("file-write-unlink file-link file-clone", &hidden);
        Ok(())
    }

    fn add_pins(&self, sbpl: &mut Sbpl) -> Result<(), Error> {
        let policy = self.policy;
        let is_writable = |path: &Path| policy.decide(Access::Write, path).allowed;
        // Swapped for a link, a writable root would lead the next run somewhere else.
        let roots = self.grants.iter().map(|grant| grant.rule);
        let roots =
            roots.filter(|rule| rule.extent == Extent::Tree && rule.rights.has(Access::Write));
        let roots =
            roots.map(|rule| rule.path.as_path()).filter(|root| !is_inside(root, "/dev".as_ref()));
        let roots = roots.filter(|root| !parent(root).is_some_and(is_writable));
        let pinned: BTreeSet<&Path> =
            policy.pinned().into_iter().chain(roots).filter(|path| is_writable(path)).collect();
        sbpl.comment("Moving or replacing one of these would get round a rule on what lies in it.");
        sbpl.deny("file-write-unlink file-link", &literals(pinned.iter().copied())?);
        // Where a folder is absent it may be made, but not moved into place or made as a link.
        let not_a_folder = ["(vnode-type DIRECTORY)".to_owned()];
        let planted = literals(pinned)?.into_iter().map(|path| without(path, &not_a_folder));
        sbpl.deny("file-write-create", &planted.collect::<Vec<_>>());
        Ok(())
    }

    /// Where restrictions stop `access`. With `metadata`, the folders on the way to a grant that
    /// lifts a guard are left out too.
    fn blocked(&self, access: Access, metadata: bool) -> Result<Vec<Cow<'_, str>>, Error> {
        let mut filters = Vec::with_capacity(self.restrictions.len());
        for Filtered { rule, filter } in &self.restrictions {
            if !rule.blocks(Platform::MacOs).has(access) {
                continue;
            }
            let inside = self.inside.get(&std::ptr::from_ref(*rule)).into_iter().flatten();
            let inside = inside.map(|number| &self.grants[*number]);
            let mut exceptions = Vec::new();
            for grant in inside.filter(|grant| self.policy.lifts(grant.rule, rule, access)) {
                exceptions.push(grant.filter.clone());
                let above = grant.rule.path.ancestors().skip(1);
                let on_the_way = above.take_while(|at| metadata && self.policy.covers(rule, at));
                exceptions.extend(literals(on_the_way)?);
            }
            exceptions.sort_unstable();
            exceptions.dedup();
            filters.push(match exceptions.is_empty() {
                true => filter.into(),
                false => without(filter.clone(), &exceptions).into(),
            });
        }
        filters.dedup();
        Ok(filters)
    }
}

fn reach(rule: &Rule) -> Result<String, Error> {
    let except = rule.except.as_deref().map(|left| filter(left, Extent::Tree)).transpose()?;
    Ok(without(filter(&rule.path, rule.extent)?, except.as_slice()))
}

fn literals<'p>(paths: impl IntoIterator<Item = &'p Path>) -> Result<Vec<String>, Error> {
    paths.into_iter().map(|path| filter(path, Extent::Entry)).collect()
}
