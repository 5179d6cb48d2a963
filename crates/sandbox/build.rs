//! Compiles the preset files into constants. Parsing them would be a tenth of every launch, and
//! this way a misspelt key is a compile error.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=presets");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is unset")?);
    let mut presets = vec![structure("Preset", &read("presets/system.toml".as_ref())?)];
    for file in files_in("presets/toolchains")? {
        presets.push(structure("Preset", &read(&file)?));
    }
    let mut agents = Vec::new();
    for file in files_in("presets/agents")? {
        let mut agent = read(&file)?;
        agent.insert(
            "name".into(),
            file.file_stem().and_then(|s| s.to_str()).ok_or("a bad name")?.into(),
        );
        agents.push(structure("Agent", &agent));
    }
    fs::write(out.join("presets.rs"), list(presets))?;
    fs::write(out.join("agents.rs"), list(agents))?;
    fs::write(out.join("guards.rs"), structure("Guards", &read("presets/guards.toml".as_ref())?))?;
    Ok(())
}

fn files_in(folder: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|end| end == "toml"));
    files.sort();
    Ok(files)
}

fn read(file: &Path) -> Result<Table, Box<dyn Error>> {
    fs::read_to_string(file)?.parse().map_err(|error| format!("{}: {error}", file.display()).into())
}

fn structure(name: &str, table: &Table) -> String {
    let fields: String =
        table.iter().map(|(key, value)| format!("{key}: {}, ", field(key, value))).collect();
    format!("{name} {{ {fields}..{name}::EMPTY }}")
}

fn field(key: &str, value: &Value) -> String {
    match (key, value) {
        ("relocate" | "sibling", Value::String(text)) => format!("Some({text:?})"),
        (_, Value::String(text)) => format!("{text:?}"),
        (_, Value::Boolean(flag)) => flag.to_string(),
        (_, Value::Array(items)) => list(items.iter().map(|item| field(key, item))),
        ("defaults" | "set", Value::Table(pairs)) => {
            list(pairs.iter().map(|(name, value)| format!("({name:?}, {})", field("", value))))
        }
        ("macos" | "linux", Value::Table(table)) => {
            format!("Some(&{})", structure("Preset", table))
        }
        ("nesting", Value::Table(table)) => format!("Some({})", structure("Nesting", table)),
        ("tools", Value::Table(table)) => structure("Preset", table),
        ("prefixes", Value::Table(table)) => structure("Prefix", table),
        ("workspaces", Value::Table(table)) => structure("Workspace", table),
        ("unreadable" | "unwritable", Value::Table(table)) => structure("Guard", table),
        _ => format!("compile_error!(\"a preset's `{key}` can't hold a {}\")", value.type_str()),
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("&[{}]", items.into_iter().collect::<Vec<_>>().join(",\n"))
}
