//! A volume that is accepted has absolute paths, and a complaint is plain text.

#![no_main]

use std::path::{Component, Path};

use leash_config::{Context, VolumeSpec};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let home = Path::new("/nonexistent");
    let context = Context::new(home, |name| (name == "A").then(|| "a/$B".into()), &[]);
    match text.parse::<VolumeSpec>().and_then(|spec| spec.resolve(&context, home)) {
        Ok(volume) => {
            assert!(volume.host.path.is_absolute());
            assert!(volume.target.is_none_or(|target| {
                target.is_absolute() && target.components().all(|part| part != Component::ParentDir)
            }));
        }
        Err(error) => leash_fuzz::assert_plain(error),
    }
});
