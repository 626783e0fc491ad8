//! Puts the headers and the kernels together into the one text that every compiler is given.

use crate::{CORE_HEADER, KernelSource, Parameter, kernels, primitives};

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

macro_rules! headers {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../kernels/", $path)))),*] };
}

/// The headers that kernels share, each after those that it uses.
const HEADERS: &[(&str, &str)] = headers!["collectives.h", "primitives/tiles.h", "primitives/sort.h"];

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
    let mut source = prelude(tuning);
    define(&mut source, primitives::CONSTANTS);
    for (path, text) in HEADERS {
        append(&mut source, path, text);
    }
    for kernel in kernels() {
        source += &format!("#define PARAMETERS_{} {}\n", kernel.name, c_parameters(kernel));
        append(&mut source, kernel.path, kernel.text);
    }
    source
}

fn define(source: &mut String, constants: &[(&str, u32)]) {
    source.extend(constants.iter().map(|(name, value)| format!("#define {name} {value}\n")));
}

/// With a line directive, so that a compiler's messages name the right file.
fn append(source: &mut String, path: &str, text: &str) {
    *source += &format!("#line 1 \"{path}\"\n{text}\n");
}

fn c_parameters(kernel: &KernelSource) -> String {
    let parameters = kernel.parameters.iter().map(|&(name, parameter)| match parameter {
        Parameter::In(element) => format!("GLOBAL const {}* {name}", c_type(element)),
        Parameter::Out(element) => format!("GLOBAL {}* {name}", c_type(element)),
        Parameter::Value(value) => format!("const {} {name}", c_type(value)),
        Parameter::Count => format!("GLOBAL const u32* {name}_counts, u32 {name}_slot, u32 {name}_limit"),
    });
    parameters.collect::<Vec<_>>().join(", ")
}

/// Scalars have their Rust names, and structs are `core`'s.
fn c_type(rust: &str) -> String {
    if rust.starts_with(char::is_uppercase) { format!("its_{rust}") } else { rust.to_owned() }
}
