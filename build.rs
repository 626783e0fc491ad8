//! With the feature `aot`, compiles the kernels with hipcc for the architectures in `ITSTRACK_AOT_ARCH`.
//! `embedded.rs` lists the code objects, or nothing without the feature.

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    #[cfg(not(feature = "aot"))]
    let entries = "";
    #[cfg(feature = "aot")]
    let entries = aot::compile_all(&folder).unwrap_or_else(|error| {
        println!("cargo::error={error}");
        String::new()
    });
    Ok(fs::write(folder.join("embedded.rs"), format!("&[{entries}]"))?)
}

#[cfg(feature = "aot")]
mod aot {
    use itstrack_hip_kernels::{HIP_OPTIONS, Tuning, source};
    use std::path::{Path, PathBuf};
    use std::{env, error::Error, fs};

    /// An entry `(architecture, code)` for each architecture.
    pub fn compile_all(folder: &Path) -> Result<String, Box<dyn Error>> {
        let list = variable("ITSTRACK_AOT_ARCH").unwrap_or_default();
        let architectures: Vec<_> = list.split([',', ';', ' ']).filter(|name| !name.is_empty()).collect();
        if architectures.is_empty() || !architectures.iter().all(|name| name.starts_with("gfx")) {
            return Err(
                "the feature aot needs AMD architectures, as in ITSTRACK_AOT_ARCH=gfx906,gfx90a".into()
            );
        }
        let mut entries = String::new();
        for (number, architecture) in architectures.into_iter().enumerate() {
            let code = compile(&folder.join(format!("kernels{number}.hip")), architecture)
                .map_err(|error| format!("hipcc did not compile the kernels for {architecture}: {error}"))?;
            entries += &format!("({architecture:?}, include_bytes!({code:?})),");
        }
        Ok(entries)
    }

    /// The path of the code object. Each architecture has its own source, since the tuning is part of it.
    fn compile(file: &Path, architecture: &str) -> Result<PathBuf, Box<dyn Error>> {
        fs::write(file, source(Tuning::of_architecture(architecture)))?;
        let in_rocm = || variable("ROCM_PATH").map(|root| format!("{root}/bin/hipcc"));
        let mut objects = cc::Build::new()
            .compiler(variable("HIPCC").or_else(in_rocm).unwrap_or_else(|| "hipcc".to_owned()))
            .no_default_flags(true)
            .inherit_rustflags(false)
            .warnings(false)
            // Without this, hipcc looks for a GPU.
            .env("HCC_AMDGPU_TARGET", architecture)
            .flags(["--genco", "-std=c++17", &format!("--offload-arch={architecture}")])
            .flags(HIP_OPTIONS)
            .file(file)
            .try_compile_intermediates()?;
        Ok(objects.remove(0))
    }

    fn variable(name: &str) -> Option<String> {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).ok().filter(|value| !value.is_empty())
    }
}
