//! Seeded random policies: `decide` must agree with the SBPL, and with the running kernel.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use leash_policy::{Access, Extent, NetworkPolicy, Origin, Platform, Policy, Rights, Rule, Tier};
use leash_sandbox::internal::{
    Backend, Directive, Options, ProfileOptions, Request, Site, compile, launch, prepare,
};

use crate::sbpl::{Profile, Target};

fn random_path(rng: &mut Rng) -> PathBuf {
    let names = ["a", "A", "ab", "b c", "q\"\\", "é)"];
    let parts = (0..rng.usize(0..4)).map(|_| names[rng.usize(..names.len())]);
    ["/Users"].into_iter().chain(parts).collect()
}

fn random_rule(rng: &mut Rng) -> Rule {
    let tier =
        [Tier::Own, Tier::Deny, Tier::Guard, Tier::Guard, Tier::Grant, Tier::Grant, Tier::Grant]
            [rng.usize(..7)];
    let rights: Rights = Access::ALL.into_iter().filter(|_| rng.bool()).collect();
    let mut rule = Rule::new(tier, random_path(rng), rights, Origin::Default("a test"));
    rule.extent =
        [Extent::Tree, Extent::Tree, Extent::Tree, Extent::Prefix, Extent::Entry][rng.usize(..5)];
    if tier == Tier::Grant {
        rule.lifts_guards = rng.usize(..4) > 0;
        rule.except = (rng.usize(..6) == 0).then(|| random_path(rng));
    }
    rule
}

#[test]
fn decide_and_the_sbpl_agree() {
    let operations = [
        (Access::Read, "file-read-data"),
        (Access::Read, "file-read-xattr"),
        (Access::Write, "file-write-data"),
        (Access::Write, "file-write-mode"),
        (Access::Exec, "process-exec"),
        (Access::Connect, "network-outbound"),
    ];
    let mut allowed = 0;
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let rules = (0..rng.usize(1..12)).map(|_| random_rule(&mut rng)).collect();
        let policy = Policy::new(Platform::MacOs, rules, NetworkPolicy::default());
        let text = compile(&policy, ProfileOptions { tag: "tag", ..Default::default() }).unwrap();
        let profile = Profile::parse(&text);
        for path in (0..20).map(|_| random_path(&mut rng)) {
            for (access, operation) in operations {
                let decided = policy.decide(access, &path).allowed;
                assert_eq!(
                    profile.allows(operation, Target::Path(&path)),
                    decided,
                    "seed {seed}: {operation} {path:?}\n{text}"
                );
                allowed += usize::from(decided);
            }
        }
    }
    assert!(allowed > 1000, "the policies allow too little to show anything");
}

const FOLDERS: [&str; 9] =
    ["", "p", "p/a", "p/a/b", "d", "d/a", ".ssh", ".ssh/a", ".cache/pre-commit"];

/// Prints `r`, `w` and `x` for what it can do to each file.
const PROBE: &str = "exec 2>/dev/null; for f; do (: <\"$f\") && printf r; (: >>\"$f\") && printf w; \"$f\" && printf x; echo; done";

#[test]
fn decide_and_the_kernel_agree() {
    // A home under /tmp lies inside a default grant, which makes for different mounts.
    for (parent, seeds) in [("/var/tmp", 0..40), ("/tmp", 40..80)] {
        let folder = tempfile::tempdir_in(parent).unwrap();
        let home = folder.path().canonicalize().unwrap();
        let files = FOLDERS.map(|folder| home.join(folder).join("f"));
        for file in &files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "#!/bin/sh\n").unwrap();
            fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        }
        seeds.for_each(|seed| compare_with_kernel(seed, &home, &files));
    }
}

fn compare_with_kernel(seed: u64, home: &Path, files: &[PathBuf]) {
    let mut rng = Rng::with_seed(seed);
    let directive = |_| {
        let file = &files[rng.usize(..files.len())];
        let path = if rng.usize(..4) == 0 { file } else { file.parent().unwrap() };
        Directive {
            grant: rng.usize(..5) < 3,
            access: Access::ALL[rng.usize(..3)],
            path: path.into(),
        }
    };
    let directives: Vec<_> = (0..1 + seed % 6).map(directive).collect();
    let mut command = ["/bin/sh", "-c", PROBE, "probe"].map(Into::into).to_vec();
    command.extend(files.iter().map(Into::into));
    let variables = [("HOME".into(), home.into()), ("PATH".into(), "/usr/bin:/bin".into())];
    let site =
        Site::new(&home.join(["p", "p/a", ""][seed as usize % 3]), variables.into()).unwrap();
    let request = Request { command, directives: directives.clone(), ..Request::default() };

    let backend = Backend::native().unwrap();
    let plan = prepare(&site, &request, backend.platform()).unwrap();
    let letters = |file: &PathBuf| -> String {
        (plan.policy.rights(file) - Rights::CONNECT)
            .iter()
            .map(Access::letter)
            .chain(['\n'])
            .collect()
    };
    let expected: String = files.iter().map(letters).collect();
    let (reader, writer) = std::io::pipe().unwrap();
    let options = Options { streams: [None, Some(writer.into()), None], ..Options::new(backend) };
    let mut run = launch(plan, options)
        .unwrap_or_else(|error| panic!("seed {seed}: {error}: {directives:#?}"));
    assert_eq!(std::io::read_to_string(reader).unwrap(), expected, "seed {seed}: {directives:#?}");
    assert!(run.wait().unwrap().status.success());
}
