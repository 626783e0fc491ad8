//! With the feature `bindgen`, makes the HIP bindings afresh from the installed headers.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "bindgen")]
    bindings::generate();
}

#[cfg(feature = "bindgen")]
mod bindings {
    use std::{env, path::PathBuf};

    const RUNTIME_FUNCTIONS: &str = "hip(Init|RuntimeGetVersion|GetErrorName|SetDevice\
        |GetDevice(Count|Properties)|Device(Get|GetName|TotalMem)\
        |Malloc|Free|HostMalloc|HostFree|MemGetInfo|Memcpy(HtoD|DtoH|DtoD)Async\
        |Stream(CreateWithFlags|Destroy|Synchronize|WaitEvent|BeginCapture|EndCapture)\
        |Event(CreateWithFlags|Destroy|Record|Synchronize|ElapsedTime)\
        |Module(LoadData|Unload|GetFunction|LaunchKernel)\
        |Graph(InstantiateWithFlags|Launch|Destroy|ExecDestroy))";
    const RUNTIME_CONSTANTS: &str = "hip(StreamNonBlocking|EventBlockingSync|HostMallocPortable)";
    const COMPILER_FUNCTIONS: &str =
        "hiprtc(GetErrorString|Version|(Create|Compile|Destroy)Program|Get(ProgramLog|Code)(Size)?)";

    pub fn generate() {
        let runtime = builder("hip_runtime_api.h", "HipRuntime", RUNTIME_FUNCTIONS);
        // One word of feature bits that nothing reads, whose accessors would be most of the file.
        let runtime = runtime.blocklist_type("hipDeviceArch_t").raw_line("pub type hipDeviceArch_t = u32;");
        write(runtime.allowlist_var(RUNTIME_CONSTANTS), "hip_runtime.rs");
        write(builder("hiprtc.h", "Hiprtc", COMPILER_FUNCTIONS), "hiprtc.rs");
    }

    fn builder(header: &str, library: &str, functions: &str) -> bindgen::Builder {
        println!("cargo::rerun-if-env-changed=ROCM_PATH");
        let include = env::var("ROCM_PATH").map(|root| format!("-I{root}/include"));
        bindgen::builder()
            .header_contents("wrapper.h", &format!("#include <hip/{header}>"))
            .clang_arg("-D__HIP_PLATFORM_AMD__")
            .clang_args(include)
            .allowlist_function(functions)
            .dynamic_library_name(library)
            .dynamic_link_require_all(true)
            .wrap_unsafe_ops(true)
            .prepend_enum_name(false)
            // Comments are the one part that differs between versions of libclang.
            .generate_comments(false)
            .disable_header_comment()
            .formatter(bindgen::Formatter::Prettyplease)
            .parse_callbacks(Box::new(bindgen::CargoCallbacks::new().rerun_on_header_files(false)))
    }

    fn write(builder: bindgen::Builder, name: &str) {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        let bindings = builder.generate().expect("bindgen needs libclang and the HIP headers");
        bindings.write_to_file(folder.join(name)).expect("OUT_DIR is writable");
    }
}
