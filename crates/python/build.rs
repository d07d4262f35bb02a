//! Hashes all that the engine is built from. A cache serves results only to the build that made them.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use twox_hash::XxHash3_128;

fn main() -> io::Result<()> {
    let mut hasher = XxHash3_128::new();
    for path in ["../../Cargo.toml", "../../Cargo.lock", ".."] {
        println!("cargo::rerun-if-changed={path}");
        add(&mut hasher, Path::new(path))?;
    }
    let compiler = env::var_os("RUSTC").unwrap_or("rustc".into());
    hasher.write(&Command::new(compiler).arg("--version").output()?.stdout);
    for name in ["TARGET", "OPT_LEVEL", "CARGO_ENCODED_RUSTFLAGS"] {
        hasher.write(env::var(name).unwrap_or_default().as_bytes());
    }
    println!("cargo::rustc-env=SKIRRET_BUILD={:032x}", hasher.finish_128());
    Ok(())
}

/// Hashes a file, or all those below a folder.
fn add(hasher: &mut XxHash3_128, path: &Path) -> io::Result<()> {
    if path.is_file() {
        hasher.write(path.as_os_str().as_encoded_bytes());
        hasher.write(&fs::read(path)?);
    }
    if !path.is_dir() {
        return Ok(());
    }
    let mut inside: Vec<_> =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    inside.sort();
    inside.iter().try_for_each(|path| add(hasher, path))
}
