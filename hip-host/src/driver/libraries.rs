//! Finds the vendors' libraries.

use crate::{Api, Error, Result};
use libloading::Library;
use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// A library, and where to look for it.
pub(super) struct Wanted {
    pub api: Api,
    /// Its file names, the most preferred first.
    names: &'static [&'static str],
    /// The variable that names its file or folder. If that is set, nothing else is tried.
    variable: &'static str,
    /// What to do if it is not found.
    advice: &'static str,
}

pub(super) const HIP_RUNTIME: Wanted = Wanted {
    api: Api::Hip,
    names: &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"],
    variable: "ITSTRACK_HIP",
    advice: "install ROCm 5, 6 or 7",
};

/// Early ROCm 5 has hiprtc inside the runtime.
pub(super) const HIPRTC: Wanted = Wanted {
    api: Api::Hip,
    names: &["libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libhiprtc.so", "libamdhip64.so.5"],
    variable: "ITSTRACK_HIPRTC",
    advice: "install ROCm's hiprtc",
};

pub(super) const CUDA_DRIVER: Wanted = Wanted {
    api: Api::Cuda,
    names: &["libcuda.so.1"],
    variable: "ITSTRACK_CUDA",
    advice: "install NVIDIA's driver",
};

pub(super) const NVRTC: Wanted = Wanted {
    api: Api::Cuda,
    names: &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"],
    variable: "ITSTRACK_NVRTC",
    advice: "install the CUDA toolkit or PyPI's nvidia-cuda-nvrtc",
};

impl Wanted {
    /// The file or folder that its variable names.
    pub fn chosen(&self) -> Option<PathBuf> {
        env::var_os(self.variable).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    /// Opens the library, and tells by which path.
    pub fn open(&self) -> Result<(Library, PathBuf)> {
        self.opening().next().ok_or_else(|| self.absence())
    }

    /// Opens every copy of it, of which there is at least one, the most preferred first.
    pub fn open_each(&self) -> Result<Vec<(Library, PathBuf)>> {
        let all: Vec<_> = self.opening().collect();
        if all.is_empty() { Err(self.absence()) } else { Ok(all) }
    }

    fn opening(&self) -> impl Iterator<Item = (Library, PathBuf)> {
        self.paths().into_iter().filter_map(|path| Some((load(&path).ok()?, path)))
    }

    /// Why none opens.
    fn absence(&self) -> Error {
        let mut present = self.paths().into_iter().filter(|path| path.is_absolute() && path.exists());
        let stem = self.names[0].split('.').next().unwrap_or_default();
        let variable = self.variable;
        self.api.absent(match (present.find_map(|path| load(&path).err()), self.chosen()) {
            (Some(reason), _) => reason,
            (None, Some(path)) => format!("{variable} is {}, but there is no {stem} there", path.display()),
            (None, None) => format!("{stem} was not found; {}, or set {variable} to its folder", self.advice),
        })
    }

    fn paths(&self) -> Vec<PathBuf> {
        match self.chosen() {
            Some(folder) if folder.is_dir() => self.paths_in(&folder).collect(),
            Some(file) => vec![file],
            None => self.usual_paths(),
        }
    }

    /// The installation that the environment names, then the loader's own search, then the usual places.
    fn usual_paths(&self) -> Vec<PathBuf> {
        let (variables, root) = match self.api {
            Api::Hip => (["ROCM_PATH", "HIP_PATH"], "/opt/rocm"),
            _ => (["CUDA_HOME", "CUDA_PATH"], "/usr/local/cuda"),
        };
        let library_folders = |root: PathBuf| [root.join("lib64"), root.join("lib")];
        let roots =
            |variables: &[&str]| variables.iter().filter_map(env::var_os).map(PathBuf::from).collect();
        let named: Vec<_> = roots(&variables);
        let mut environments: Vec<_> = roots(&["CONDA_PREFIX", "VIRTUAL_ENV"]);
        let mut packages = Vec::new();
        // The environment that holds this program need not be the active one.
        let own_file = mapped_file(load as *const () as usize).unwrap_or_default();
        match own_file.ancestors().nth(2) {
            Some(above) if above.ends_with("site-packages") || above.ends_with("dist-packages") => {
                packages.push(above.to_owned());
            }
            Some(above) if own_file.starts_with(above.join("bin")) && is_environment(above) => {
                environments.push(above.to_owned())
            }
            _ => {}
        }

        let mut folders: Vec<_> = named.into_iter().flat_map(library_folders).collect();
        folders.push(PathBuf::new());
        folders.extend(library_folders(root.into()));
        for library in environments.iter().map(|environment| environment.join("lib")) {
            packages.extend(
                entries_starting(&library, "python3").iter().map(|python| python.join("site-packages")),
            );
            folders.push(library);
        }
        for installed in packages {
            folders.extend(["cu13", "cuda_nvrtc"].map(|wheel| installed.join(format!("nvidia/{wheel}/lib"))));
        }
        folders.iter().flat_map(|folder| self.paths_in(folder)).collect()
    }

    fn paths_in(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        self.names.iter().map(move |name| folder.join(name))
    }
}

/// NVRTC opens its built-ins by name, and finds them outside the loader's path only if they are open already.
pub(super) fn open_nvrtc_builtins(nvrtc: &Path) -> Vec<Library> {
    let siblings = nvrtc.parent().map(|folder| entries_starting(folder, "libnvrtc-builtins.so."));
    siblings.iter().flatten().filter_map(|path| load(path).ok()).collect()
}

/// Debian's ROCm carries a clang of its own on top of the system's LLVM, and PoCL and Mesa bring the
/// system's clang. Whichever comes second aborts the process, so it is refused instead.
pub(super) const LLVM_CLASH: &str = "this system's ROCm and OpenCL compilers cannot share a process, \
    and the other is loaded; run again with this back end alone";

/// Whether a ROCm compiler that rests on the system's LLVM is loaded, and no OpenCL compiler is.
pub(super) fn rocm_holds_llvm() -> bool {
    is_loaded("libamd_comgr.so") && is_loaded("libLLVM") && !opencl_holds_llvm()
}

pub(super) fn opencl_holds_llvm() -> bool {
    is_loaded("libclang-cpp.so")
}

fn is_loaded(library: &str) -> bool {
    fs::read_to_string("/proc/self/maps").is_ok_and(|maps| maps.contains(library))
}

fn is_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists())
}

/// The file that is mapped at `address` of this process.
pub(super) fn mapped_file(address: usize) -> Option<PathBuf> {
    fs::read_to_string("/proc/self/maps").ok()?.lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then_some(PathBuf::from(&line[line.find('/')?..]))
    })
}

pub(super) fn entries_starting(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = matching.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn load(path: &Path) -> std::result::Result<Library, String> {
    // SAFETY: opening runs the library's initialisers, and the vendors' libraries are made to be opened so.
    unsafe { Library::new(path.as_os_str()) }.map_err(|error| describe(&error))
}

/// The loader's own message is the source of libloading's.
pub(super) fn describe(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}
