//! Translates the shared part of `itstrack-core` into `core.h`.

use itstrack_codegen::Program;
use itstrack_core::PRIMITIVES_SOURCE;
use itstrack_core::SHARED_SOURCES;
use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The sources are compiled into this script, so a change to them rebuilds and reruns it.
    println!("cargo::rerun-if-changed=build.rs");
    match Program::parse(SHARED_SOURCES, PRIMITIVES_SOURCE).and_then(|program| program.header()) {
        Ok(header) => std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("core.h"), header)?,
        Err(error) => println!("cargo::error={error}"),
    }
    Ok(())
}
