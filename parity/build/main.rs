//! Writes a probe for every shared constant and function, once in Rust and once as kernel code.
//! A probe reads its arguments from an array of words, and writes its result as words.

mod originals;
mod probes;

use itstrack_codegen::{Program, Source};
use itstrack_core::PRIMITIVES_SOURCE;
use itstrack_core::SHARED_SOURCES;
use std::{env, error::Error, fs, path::PathBuf};

/// Uses all of the subset, whether or not `core` does.
const SAMPLER: Source = ("parity/sampler.rs", include_str!("../sampler.rs"));

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build");
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    for (name, sources) in [("shared", SHARED_SOURCES), ("sampler", &[SAMPLER])] {
        let program = Program::parse(sources, PRIMITIVES_SOURCE).map_err(|error| error.to_string())?;
        let header = program.header().map_err(|error| error.to_string())?;
        let (rust, kernel) = probes::write(&program);
        fs::write(folder.join(format!("{name}.rs")), originals::write(&program, sources)? + &rust)?;
        fs::write(folder.join(format!("{name}.h")), header)?;
        fs::write(folder.join(format!("{name}.hip")), kernel)?;
    }
    Ok(())
}
