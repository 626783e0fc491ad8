//! What hiprtc and NVRTC make of the kernels. No GPU is needed.
//!
//! These tests have a binary of their own, since Debian's hiprtc and PoCL cannot share a process.

use itstrack_hip_host::store::resources;
use itstrack_hip_host::supply::{Target, Variant};
use itstrack_hip_host::{Api, Compiler, Error};
use itstrack_hip_kernels::{Tuning, kernels, prelude, source};
use std::{io::Write, process::Command};

const AMD_ARCHITECTURES: [&str; 4] = ["gfx906", "gfx908", "gfx90a", "gfx1030"];

fn compile(api: Api, source: &str, architecture: &str) -> Vec<u8> {
    let code = Compiler::get(api).and_then(|compiler| compiler.compile(source, architecture));
    code.unwrap_or_else(|error| panic!("{error}"))
}

/// `symbol` gives the name under which the code object keeps a kernel.
fn assert_every_kernel_compiles(api: Api, architecture: &str, symbol: fn(&str) -> String) {
    let code = compile(api, &source(Compiler::tuning(architecture)), architecture);
    assert!(code.starts_with(b"\x7fELF"));
    let text = String::from_utf8_lossy(&code);
    for kernel in kernels() {
        assert!(text.contains(&symbol(kernel.name)), "{} is missing for {architecture}", kernel.name);
    }
    // Only AMD's code objects state their spills. Those of scalar registers stay in vector registers.
    for kernel in resources(&code).unwrap() {
        assert_eq!(kernel.spilled_registers.unwrap_or(0), 0, "{} spills on {architecture}", kernel.kernel);
        if api == Api::Hip {
            assert_eq!(
                kernel.scratch_bytes, 0,
                "{} keeps variables in memory on {architecture}",
                kernel.kernel
            );
        }
        if architecture == "gfx906" {
            let has_room = kernel.registers <= 128 && kernel.shared_bytes <= 32 << 10;
            assert!(has_room, "a SIMD unit of gfx906 has room for one wavefront alone of {kernel:?}");
        }
    }
}

#[test]
#[ignore = "needs hiprtc"]
fn hiprtc_compiles_every_kernel() {
    for architecture in AMD_ARCHITECTURES {
        assert_every_kernel_compiles(Api::Hip, architecture, |name| format!("{name}.kd\0"));
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_every_kernel() {
    assert_every_kernel_compiles(Api::Cuda, "sm_90", |name| format!(".text.{name}\0"));
}

/// The driver may contract a product and a sum unless they state their rounding.
#[test]
#[ignore = "needs NVRTC"]
fn ptx_for_a_later_card_leaves_nothing_to_contract() {
    let kernel = "ENTRY probe(f32* all) { all[0] = all[1] * all[2] + all[3] / all[4]; }";
    let ptx = compile(Api::Cuda, &(prelude(Compiler::tuning("sm_80")) + kernel), "compute_80");
    let ptx = String::from_utf8(ptx).unwrap();
    let expected = [".entry probe", "mul.rn.f32", "div.rn.f32", "add.rn.f32"];
    assert!(expected.iter().all(|words| ptx.contains(words)), "{ptx}");
}

#[test]
#[ignore = "needs hiprtc and NVRTC"]
fn an_unknown_architecture_is_an_error_that_names_it() {
    for (api, architecture) in [(Api::Hip, "gfx9999"), (Api::Cuda, "sm_1")] {
        let refusal = Compiler::get(api).unwrap().compile("", architecture).unwrap_err();
        assert!(matches!(refusal, Error::Unsupported(_) | Error::Compilation { .. }), "{refusal}");
        assert!(refusal.to_string().contains(architecture), "{refusal}");
    }
}

#[test]
#[ignore = "needs Debian's hiprtc"]
fn opencl_is_refused_once_it_would_abort_the_process() {
    compile(Api::Hip, "int unused;", "gfx906");
    let refusal = itstrack_hip_host::devices(Api::OpenCl).unwrap_err().to_string();
    assert!(refusal.contains("cannot share a process"), "{refusal}");
}

#[test]
fn wavefronts_have_each_architectures_width() {
    let widths =
        [("gfx906", 64), ("gfx90a:sramecc+:xnack-", 64), ("gfx942", 64), ("gfx1030", 32), ("sm_90", 32)];
    for (architecture, lanes) in widths {
        assert_eq!(Compiler::tuning(architecture).wave, lanes, "{architecture}");
    }
}

/// The mnemonics of the floating-point instructions in a kernel with this body, in order.
fn amd_float_instructions(body: &str, architecture: &str) -> Vec<String> {
    let kernel = format!("ENTRY probe(f32* all) {{\n{body}\n}}").replace("X", "(all + 4 * thread_index())");
    let code = compile(Api::Hip, &(prelude(Compiler::tuning(architecture)) + &kernel), architecture);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&code).unwrap();

    let disassemble =
        |tool: &&str| Command::new(tool).arg("--disassemble-symbols=probe").arg(file.path()).output();
    let tools = ["llvm-objdump-15", "llvm-objdump", "/opt/rocm/llvm/bin/llvm-objdump"];
    let listing = tools.iter().find_map(|tool| disassemble(tool).ok()).expect("llvm-objdump is installed");
    assert!(listing.status.success(), "{}", String::from_utf8_lossy(&listing.stderr));
    let listing = String::from_utf8(listing.stdout).unwrap();
    let mnemonics = listing.lines().filter_map(|line| line.split_whitespace().next());
    mnemonics.filter_map(|mnemonic| Some(mnemonic.split_once("_f32")?.0.to_owned())).collect()
}

fn is_fused(mnemonic: &str) -> bool {
    ["v_fma", "v_mad", "v_mac"].iter().any(|fused| mnemonic.starts_with(fused))
}

#[test]
#[ignore = "needs hiprtc and llvm-objdump"]
fn amd_code_contracts_nothing() {
    const SUM: &str = "X[0] = X[1] * X[2] + X[3];";
    for architecture in AMD_ARCHITECTURES {
        assert_eq!(amd_float_instructions(SUM, architecture), ["v_mul", "v_add"], "{architecture}");
    }
    let contracted = amd_float_instructions(&format!("#pragma clang fp contract(fast)\n{SUM}"), "gfx906");
    assert!(matches!(&contracted[..], [only] if is_fused(only)), "the check is blind: {contracted:?}");
}

#[test]
#[ignore = "needs hiprtc and llvm-objdump"]
fn amd_code_corrects_square_roots_and_quotients() {
    for architecture in AMD_ARCHITECTURES {
        let root = amd_float_instructions("X[0] = its_sqrt(X[1]);", architecture);
        let after_root: Vec<_> = root.iter().skip_while(|mnemonic| *mnemonic != "v_sqrt").collect();
        let residuals = after_root.iter().filter(|mnemonic| mnemonic.starts_with("v_fma")).count();
        let comparisons = after_root.iter().filter(|mnemonic| mnemonic.starts_with("v_cmp")).count();
        assert_eq!((residuals, comparisons), (2, 2), "{architecture}: {root:?}");

        let quotient = amd_float_instructions("X[0] = X[1] / X[2];", architecture);
        assert!(quotient.iter().any(|mnemonic| mnemonic == "v_div_fixup"), "{architecture}: {quotient:?}");
    }
}

/// Has 1,000 bytes of shared memory, and 4,000 of a private array that cannot stay in registers.
fn hungry_code(api: Api, architecture: &str) -> Vec<u8> {
    const KERNEL: &str = "ENTRY hungry(u32* all) {
        SHARED u32 common[250];
        u32 own[1000];
        for (u32 i = 0; i < all[0]; ++i) own[all[i]] = common[all[i + 1]] = i;
        barrier_shared();
        all[thread_index()] = own[all[1]] + common[all[2]];
    }
    ENTRY modest(u32* all) { all[0] = 1; }";
    compile(api, &(prelude(Compiler::tuning(architecture)) + KERNEL), architecture)
}

#[test]
#[ignore = "needs hiprtc and NVRTC"]
fn code_objects_state_the_memory_that_the_source_asks_for() {
    for (api, architecture) in [(Api::Hip, "gfx906"), (Api::Hip, "gfx90a"), (Api::Cuda, "sm_80")] {
        let stated = resources(&hungry_code(api, architecture)).unwrap();
        let [hungry, modest] = &stated[..] else { panic!("{stated:?}") };
        assert_eq!((hungry.kernel.as_str(), hungry.shared_bytes), ("hungry", 1000), "{architecture}");
        assert!((4000..4100).contains(&hungry.scratch_bytes), "{hungry:?}");
        assert_eq!((modest.kernel.as_str(), modest.shared_bytes, modest.scratch_bytes), ("modest", 0, 0));
        assert!(0 < modest.registers && modest.registers < hungry.registers, "{stated:?}");
    }
}

#[test]
#[ignore = "needs hiprtc and NVRTC"]
fn no_damage_to_a_code_object_makes_its_reader_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for whole in [hungry_code(Api::Hip, "gfx906"), hungry_code(Api::Cuda, "sm_90")] {
        let survivors = (0..5000).filter(|_| {
            let mut code = whole.clone();
            for _ in 0..rng.u8(1..20) {
                code[rng.usize(..whole.len())] = if rng.bool() { 0xff } else { rng.u8(..) };
            }
            resources(&code).is_some()
        });
        assert!((1..5000).contains(&survivors.count()));
        assert_eq!(resources(&whole[..whole.len() / 2]), None);
    }
}

#[test]
#[ignore = "needs hiprtc"]
fn a_recipe_follows_what_the_compiler_is_given() {
    let tuning = Compiler::tuning("gfx906");
    let recipe = |name, tuning| Target::Architecture(name).recipe(&Variant::generic(tuning)).unwrap();
    let first = recipe("gfx906", tuning);
    assert_eq!(first.differences(&recipe("gfx906", tuning)), [""; 0]);
    assert_eq!(first.differences(&recipe("gfx908", tuning)), ["architecture", "options"]);
    assert_eq!(first.differences(&recipe("gfx906", Tuning { block: 128, ..tuning })), ["settings"]);
    assert!(first.compiler.contains("libamd_comgr.so."), "{}", first.compiler);
}
