//! hiprtc and NVRTC. Neither needs a GPU.

use super::{
    Version,
    libraries::{self, HIPRTC, NVRTC},
    nvrtc::{self, Offer},
    sys::rtc::{HIPRTC_SUCCESS, Hiprtc, hiprtcProgram},
    table::{CompilerTable, checked, cuda_entry, owned_text, text_in},
    toolchain::{Compiled, Toolchain, library_identity},
};
use crate::{Api, Error, Result};
use itstrack_hip_kernels::{HIP_OPTIONS, Tuning};
use libloading::Library;
use std::{
    ffi::{CString, c_char, c_int, c_uint},
    path::{Path, PathBuf},
    ptr::null_mut,
    sync::{Mutex, OnceLock, PoisonError},
};

/// What the hiprtc inside ROCm 5's runtime is known to compile for. It crashes the process on a name that
/// it does not know.
const EARLY_HIPRTC_ARCHITECTURES: &[&str] = &[
    "gfx803", "gfx900", "gfx902", "gfx906", "gfx908", "gfx90a", "gfx90c", "gfx1010", "gfx1011", "gfx1012",
    "gfx1030", "gfx1031", "gfx1032",
];

/// NVRTC 11 takes C++17 only when it is told to.
const NVRTC_OPTIONS: &[&str] =
    &["--std=c++17", "--fmad=false", "--prec-div=true", "--ftz=false", "-lineinfo"];

/// A vendor's run-time compiler.
pub struct Compiler {
    api: Api,
    table: CompilerTable,
    /// For NVRTC, what it knows, and the table that gives PTX in place of machine code.
    nvidia: Option<(Offer, CompilerTable)>,
    status_name: unsafe extern "C" fn(c_uint) -> *const c_char,
    path: PathBuf,
    /// ROCm 5's compiler is not safe to enter from two threads.
    busy: Mutex<()>,
}

impl Compiler {
    /// The first compiler that is found for HIP or CUDA.
    pub fn get(api: Api) -> Result<&'static Compiler> {
        Compiler::installed(api).map(|all| &all[0])
    }

    /// The compiler that suits `architecture` and the `driver` that is to load the code, and the target to give it.
    pub(crate) fn for_card(
        api: Api,
        architecture: &str,
        driver: Option<Version>,
    ) -> Result<(&'static Compiler, String)> {
        let all = Compiler::installed(api)?;
        if api != Api::Cuda {
            return Ok((&all[0], architecture.to_owned()));
        }
        let offers: Vec<_> =
            all.iter().flat_map(|compiler| &compiler.nvidia).map(|(offer, _)| offer).collect();
        let (place, target) = nvrtc::choose(&offers, architecture, driver).map_err(Error::Unsupported)?;
        Ok((&all[place], target))
    }

    /// At least one. They are opened once, and never closed. Two hiprtcs cannot share a process.
    fn installed(api: Api) -> Result<&'static [Compiler]> {
        static HIP: OnceLock<Result<Vec<Compiler>>> = OnceLock::new();
        static CUDA: OnceLock<Result<Vec<Compiler>>> = OnceLock::new();
        let compilers = match api {
            Api::Hip => HIP.get_or_init(|| Ok(vec![Self::open_hiprtc()?])),
            Api::Cuda => CUDA.get_or_init(Self::open_every_nvrtc),
            Api::OpenCl => return Err(Error::Unsupported("OpenCL compiles only through a device".into())),
        };
        compilers.as_deref().map_err(Clone::clone)
    }

    fn open_hiprtc() -> Result<Compiler> {
        let (library, path) = HIPRTC.open()?;
        // SAFETY: the bindings were made from this library's header.
        let bindings = unsafe { Hiprtc::from_library(library) };
        let bindings = Box::leak(Box::new(bindings.map_err(|e| Api::Hip.absent(libraries::describe(&e)))?));
        let (table, status_name) = (CompilerTable::from_hip(bindings), bindings.hiprtcGetErrorString);
        Ok(Compiler { api: Api::Hip, table, nvidia: None, status_name, path, busy: Mutex::new(()) })
    }

    /// One of each version.
    fn open_every_nvrtc() -> Result<Vec<Compiler>> {
        let (mut usable, mut first_failure) = (Vec::<Compiler>::new(), None);
        for (library, path) in NVRTC.open_each()? {
            match Self::open_nvrtc(library, path) {
                Ok(compiler) if usable.iter().any(|other| other.version() == compiler.version()) => {}
                Ok(compiler) => usable.push(compiler),
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
        }
        first_failure.filter(|_| usable.is_empty()).map_or(Ok(usable), Err)
    }

    fn open_nvrtc(library: Library, path: PathBuf) -> Result<Compiler> {
        type Query = unsafe extern "C" fn(*mut c_int) -> c_uint;
        let library: &Library = Box::leak(Box::new(library));
        libraries::open_nvrtc_builtins(&path).leak();
        // SAFETY: this is NVRTC, it stays open, and the types are those of nvrtc.h. The list has the stated length.
        unsafe {
            let table = CompilerTable::from_cuda(library)?;
            let status_name = cuda_entry(library, "nvrtcGetErrorString")?.function;
            let compiler =
                Compiler { api: Api::Cuda, table, nvidia: None, status_name, path, busy: Mutex::new(()) };

            let count_entry = cuda_entry::<Query>(library, "nvrtcGetNumSupportedArchs")?;
            let list_entry = cuda_entry::<Query>(library, "nvrtcGetSupportedArchs")?;
            let mut count = 0;
            checked!(compiler, count_entry, (&mut count))?;
            let mut capabilities = vec![0_u32; count as usize];
            checked!(compiler, list_entry, (capabilities.as_mut_ptr().cast()))?;
            let for_ptx = CompilerTable {
                code_size: cuda_entry(library, "nvrtcGetPTXSize")?,
                code: cuda_entry(library, "nvrtcGetPTX")?,
                ..compiler.table
            };
            let offer = Offer { version: compiler.version()?, capabilities };
            Ok(Compiler { nvidia: Some((offer, for_ptx)), ..compiler })
        }
    }

    /// The path by which its library was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its major and minor version. hiprtc's does not tell ROCm's releases apart.
    pub fn version(&self) -> Result<Version> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both are valid for writing.
        unsafe { checked!(self, self.table.version, (&mut major, &mut minor))? };
        Ok((major, minor))
    }

    /// How the kernels best suit `architecture`, which is `gfx…` or `sm_…`.
    pub fn tuning(architecture: &str) -> Tuning {
        Tuning::of_architecture(architecture)
    }

    /// The options with which it compiles for `architecture`.
    pub fn options(&self, architecture: &str) -> Vec<String> {
        let (target, arithmetic): (_, &[_]) = match self.api {
            Api::Hip if self.is_early_hiprtc() => ("--gpu-architecture", HIP_OPTIONS),
            Api::Hip => ("--offload-arch", HIP_OPTIONS),
            _ => ("--gpu-architecture", NVRTC_OPTIONS),
        };
        let mut options = vec![format!("{target}={architecture}")];
        options.extend(arithmetic.iter().map(ToString::to_string));
        options
    }

    fn is_early_hiprtc(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libamdhip64"))
    }

    /// What tells it from any other compiler, and its options for `architecture`.
    pub fn toolchain(&self, architecture: &str) -> Result<Toolchain> {
        let (major, minor) = self.version()?;
        let name = if self.api == Api::Hip { "hiprtc" } else { "NVRTC" };
        let files = library_identity(self.status_name as usize, &self.path);
        Ok(Toolchain {
            identity: format!("{name} {major}.{minor} ({files})"),
            options: self.options(architecture),
        })
    }

    /// Compiles `source` into a code object for `architecture`, or into PTX for `compute_…`.
    pub fn compile(&self, source: &str, architecture: &str) -> Result<Vec<u8>> {
        Ok(self.compile_with_log(source, architecture)?.code)
    }

    /// The same, with the compiler's warnings.
    pub fn compile_with_log(&self, source: &str, architecture: &str) -> Result<Compiled> {
        if self.is_early_hiprtc() && !EARLY_HIPRTC_ARCHITECTURES.contains(&processor(architecture)) {
            return Err(Error::Unsupported(format!(
                "the hiprtc in {} cannot compile for {architecture}; it knows {}; use a later ROCm",
                self.path.display(),
                EARLY_HIPRTC_ARCHITECTURES.join(", ")
            )));
        }
        if self.is_early_hiprtc() && libraries::opencl_holds_llvm() {
            return Err(Api::Hip.absent(libraries::LLVM_CLASH));
        }
        let source = c_string(source)?;
        let options = self.options(architecture);
        let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;

        let _one_at_a_time = self.busy.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut program, name) = (null_mut(), c"itstrack.hip".as_ptr());
        // SAFETY: the strings outlive the program, which is destroyed once, after its last use.
        unsafe {
            checked!(
                self,
                self.table.create,
                (&mut program, source.as_ptr(), name, 0, null_mut(), null_mut())
            )?;
            let code = self.build(program, &options, architecture);
            let destroyed = checked!(self, self.table.destroy, (&mut program));
            code.and_then(|code| destroyed.map(|()| code))
        }
    }

    /// # Safety
    ///
    /// 1. `program` is a live program of this compiler.
    unsafe fn build(&self, program: hiprtcProgram, options: &[CString], target: &str) -> Result<Compiled> {
        let for_ptx = self.nvidia.as_ref().filter(|_| target.starts_with("compute_"));
        let table = for_ptx.map_or(&self.table, |(_, table)| table);
        let mut options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let mut size = 0;
        // SAFETY: the caller's promise; each buffer has the size that the compiler asked for.
        unsafe {
            let compiled =
                checked!(self, table.compile, (program, options.len() as c_int, options.as_mut_ptr()));
            checked!(self, table.log_size, (program, &mut size))?;
            let mut log = vec![0u8; size + 1];
            checked!(self, table.log, (program, log.as_mut_ptr().cast()))?;
            let log = text_in(&log).trim_end().to_owned();
            if let Err(failure) = compiled {
                // hiprtc works in temporary files, and does not say so if it cannot make them.
                let advice =
                    tempfile::tempdir().err().map(|error| format!("\nTMPDIR cannot be used: {error}"));
                let log = format!("{log}\n{failure}{}", advice.unwrap_or_default());
                return Err(Error::Compilation { target: target.to_owned(), log });
            }
            checked!(self, table.code_size, (program, &mut size))?;
            let mut code = vec![0u8; size];
            checked!(self, table.code, (program, code.as_mut_ptr().cast()))?;
            Ok(Compiled { code, log })
        }
    }

    fn check(&self, call: &'static str, status: c_uint) -> Result<()> {
        if status == HIPRTC_SUCCESS {
            return Ok(());
        }
        // SAFETY: it returns a static string.
        let name = unsafe { owned_text((self.status_name)(status)) };
        Err(Error::Call { call, code: status as i32, name })
    }
}

/// `gfx90a` of `gfx90a:sramecc+:xnack-`.
fn processor(architecture: &str) -> &str {
    architecture.split(':').next().unwrap_or_default()
}

pub(crate) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Unsupported("a compiler takes no text with a zero byte".into()))
}
