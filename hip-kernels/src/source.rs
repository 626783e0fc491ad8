//! Puts the headers and the kernels together into the one text that every compiler is given.

use crate::clustering::{BOX_GROUP, REPEAT_STRIDE};
use crate::finding::{BRANCH_GROUP, OPENING_SPAN};
use crate::time::SPILL_PIECES;
use crate::{Baked, CORE_HEADER, KernelSource, Parameter, kernels, primitives};

/// What the source needs to know of a device. No result depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// Threads in a block, a multiple of `wave`.
    pub block: u32,
    /// Lanes in a wavefront; 1 where there are none.
    pub wave: u32,
    /// Whether a block may wait for one that started before it.
    pub look_back: bool,
}

/// The lanes in a wavefront and the threads in a block, for the architectures that start with each name.
/// The first that fits holds. On an H100, blocks of 192 to 256 threads are the best compromise. AMD's have a
/// wavefront for each of the four SIMD units that share a block, and have not been timed.
const ARCHITECTURES: [(&str, u32, u32); 3] = [("gfx1", 32, 128), ("gfx", 64, 256), ("", 32, 256)];

impl Tuning {
    /// How the kernels best suit `architecture`, which is `gfx…` or `sm_…`.
    pub fn of_architecture(architecture: &str) -> Tuning {
        let [.., other] = ARCHITECTURES;
        let (_, wave, block) =
            ARCHITECTURES.into_iter().find(|(start, ..)| architecture.starts_with(start)).unwrap_or(other);
        Tuning { block, wave, look_back: true }
    }

    /// How it is for one kernel. Some keep so much shared memory for each thread that their blocks cannot be large. The
    /// two busiest of them fill the registers of an H100 better in small blocks.
    pub fn for_kernel(self, name: &str) -> Tuning {
        let most = match name {
            "find_tracklets" | "follow_branches" if self.wave == 32 => 128,
            "find_tracklets" | "follow_branches" | "find_lines" | "extend_chains" => 256,
            _ => self.block,
        };
        Tuning { block: self.block.min(most), ..self }
    }
}

/// What hiprtc and hipcc are given, beside the architecture.
pub const HIP_OPTIONS: &[&str] = &["-O3", "-ffp-contract=off"];

macro_rules! headers {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../kernels/", $path)))),*] };
}

/// The headers that kernels share, each after those that it uses.
const HEADERS: &[(&str, &str)] = headers![
    "collectives.h",
    "primitives/tiles.h",
    "primitives/sort.h",
    "primitives/lists.h",
    "clustering/components.h",
    "index/view.h",
    "index/work.h",
    "index/wave_search.h",
    "vertexing/sums.h",
    "finding/openings.h",
    "finding/cells.h",
    "finding/branches.h",
    "finding/claims.h",
    "fitting/view.h"
];

/// The tuning's definitions, the portability header and `core`'s header: what any kernel starts from.
pub fn prelude(tuning: Tuning) -> String {
    let mut source = String::new();
    define(&mut source, &[("BLOCK", tuning.block), ("WAVE", tuning.wave)]);
    define(&mut source, &[("LOOK_BACK", tuning.look_back.into())]);
    append(&mut source, "portability.h", include_str!("../kernels/portability.h"));
    append(&mut source, "core.h", CORE_HEADER);
    source
}

/// The source of every kernel in the list.
pub fn source(tuning: Tuning) -> String {
    assemble(tuning, None)
}

/// The same, with a plan compiled in.
pub fn specialised_source(tuning: Tuning, baked: &Baked) -> String {
    baked.requalify(&assemble(tuning, Some(baked)))
}

fn assemble(tuning: Tuning, baked: Option<&Baked>) -> String {
    let mut source = prelude(tuning);
    source.extend(baked.map(Baked::tables));
    define(&mut source, primitives::CONSTANTS);
    define(&mut source, &[("BRANCH_GROUP", BRANCH_GROUP), ("OPENING_SPAN", OPENING_SPAN)]);
    define(
        &mut source,
        &[("SPILL_PIECES", SPILL_PIECES), ("REPEAT_STRIDE", REPEAT_STRIDE), ("BOX_GROUP", BOX_GROUP)],
    );
    for (path, text) in HEADERS {
        append(&mut source, path, text);
    }
    let text_of = |kernel: &KernelSource| baked.map_or(kernel.text.into(), |baked| baked.rewrite(kernel));
    let block_of = |kernel: &KernelSource| {
        format!("#undef BLOCK\n#define BLOCK {}\n", tuning.for_kernel(kernel.name).block)
    };
    for kernel in kernels() {
        source += &block_of(kernel);
        source += &format!("#define PARAMETERS_{} {}\n", kernel.name, c_parameters(kernel, baked));
        append(&mut source, kernel.path, &text_of(kernel));
    }
    source += "#ifdef ON_CUDA\n#undef SETUP_OF\n#define SETUP_OF(setup) its_as_simple(setup)\n";
    for (kernel, copy) in kernels().filter_map(|kernel| Some((kernel, simple_copy_of(kernel.name)?))) {
        let (text, opening) = (text_of(kernel), format!("KERNEL({})", kernel.name));
        // The functions above the kernel are there already.
        let start = text.find(&opening).and_then(|at| text[..at].rfind('\n')).unwrap_or(0);
        source += &block_of(kernel);
        source += &format!("#define PARAMETERS_{copy} PARAMETERS_{}\n", kernel.name);
        append(&mut source, copy, &text[start..].replacen(&opening, &format!("KERNEL({copy})"), 1));
    }
    source + "#endif\n"
}

/// The name of a kernel's copy for frames that [are simple](itstrack_core::config::is_simple), if it has one.
///
/// The copies take 6% off a frame. Only CUDA gets them, as the other compilers would take too long for a gain that
/// nobody has measured.
pub fn simple_copy_of(kernel: &str) -> Option<&'static str> {
    const COPIES: [&str; 6] = [
        "simple_open_tracklets",
        "simple_find_tracklets",
        "simple_find_cells",
        "simple_find_neighbours",
        "simple_fit_roads",
        "simple_follow_branches",
    ];
    COPIES.into_iter().find(|copy| copy.strip_prefix("simple_") == Some(kernel))
}

fn define(source: &mut String, constants: &[(&str, u32)]) {
    source.extend(constants.iter().map(|(name, value)| format!("#define {name} {value}\n")));
}

/// With a line directive, so that a compiler's messages name the right file.
fn append(source: &mut String, path: &str, text: &str) {
    *source += &format!("#line 1 \"{path}\"\n{text}\n");
}

fn c_parameters(kernel: &KernelSource, baked: Option<&Baked>) -> String {
    let is_baked = |parameter| baked.is_some_and(|baked| baked.replaces(parameter));
    let parameters = kernel.flat_parameters().map(|(name, parameter)| match parameter {
        Parameter::In(_) if is_baked(parameter) => format!("GLOBAL const void* ignored_{name}"),
        Parameter::Value(_) if is_baked(parameter) => c_parameter(&format!("ignored_{name}"), parameter),
        _ => c_parameter(&name, parameter),
    });
    parameters.collect::<Vec<_>>().join(", ")
}

fn c_parameter(name: &str, parameter: Parameter) -> String {
    let part = |part| c_parameter(name, part);
    match parameter {
        Parameter::In(element) => format!("GLOBAL const {}* {name}", c_type(element)),
        Parameter::Out(element) => format!("GLOBAL {}* {name}", c_type(element)),
        Parameter::Value(value) => format!("const {} {name}", c_type(value)),
        Parameter::Count => format!("GLOBAL const u32* {name}_counts, u32 {name}_slot, u32 {name}_limit"),
        Parameter::Tally => format!("GLOBAL u32* {name}_counts, u32 {name}_slot"),
        Parameter::Work => format!("GLOBAL u64* {name}_spent, u64 {name}_limit"),
        Parameter::List(element) => format!("{}, {}", part(Parameter::In(element)), part(Parameter::Count)),
        Parameter::OutList(element) => {
            format!("{}, {}, u32 {name}_limit", part(Parameter::Out(element)), part(Parameter::Tally))
        }
        Parameter::EventView => unreachable!("a view is flattened first"),
    }
}

/// Scalars have their Rust names, and structs are `core`'s.
fn c_type(rust: &str) -> String {
    if rust.starts_with(char::is_uppercase) { format!("its_{rust}") } else { rust.to_owned() }
}
