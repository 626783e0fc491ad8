//! Compiles the detector and the cuts into the kernels.
//!
//! The kernels keep their signatures, so the host launches both kinds alike. A specialised kernel ignores
//! its arguments of the types `Setup`, `Layer` and `SeedConfig`, and reads constant tables under their names.

use crate::{KernelSource, Parameter};
use itstrack_core::plan::Plan;

const TYPES: [&str; 3] = ["Setup", "Layer", "SeedConfig"];

/// A plan's tables as words, one for each of those types.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baked([Vec<u32>; 3]);

impl Baked {
    /// What the kernels read of `plan`.
    pub fn of(plan: &Plan) -> Baked {
        let configs: Vec<_> = plan.configs().collect();
        Baked([
            bytemuck::cast_slice(&[plan.setup]).to_vec(),
            bytemuck::cast_slice(&plan.layers).to_vec(),
            bytemuck::cast_slice(&configs).to_vec(),
        ])
    }

    /// The definitions of the tables.
    pub(crate) fn tables(&self) -> String {
        let table = |(name, words): (&&str, &Vec<u32>)| {
            let words: String = words.iter().map(|word| format!("{word:#x}u, ")).collect();
            // The last word is there since C has no empty arrays.
            format!("BAKED_TABLE u32 baked_{name}[] = {{{words}0u}};\n")
        };
        TYPES.iter().zip(&self.0).map(table).collect()
    }

    /// Whether `parameter` is replaced by a table.
    pub(crate) fn replaces(&self, parameter: Parameter) -> bool {
        matches!(parameter, Parameter::In(ty) | Parameter::Value(ty) if TYPES.contains(&ty))
    }

    /// The kernel's text, with the replaced parameters declared at the top of its body.
    pub(crate) fn rewrite(&self, kernel: &KernelSource) -> String {
        let opening = format!("KERNEL({}) {{", kernel.name);
        let mut declared = opening.clone();
        for (name, parameter) in kernel.flat_parameters().filter(|(_, parameter)| self.replaces(*parameter)) {
            declared += &match parameter {
                Parameter::In(ty) => format!(" BAKED its_{ty}* {name} = (BAKED its_{ty}*)baked_{ty};"),
                Parameter::Value(ty) => format!(" const its_{ty} {name} = *(BAKED its_{ty}*)baked_{ty};"),
                _ => continue,
            };
        }
        kernel.text.replacen(&opening, &declared, 1)
    }

    /// Turns pointers to the tables' types into pointers to constants, which OpenCL keeps apart.
    pub(crate) fn requalify(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for ty in TYPES {
            for star in ["*", " *"] {
                text =
                    text.replace(&format!("GLOBAL const its_{ty}{star}"), &format!("BAKED its_{ty}{star}"));
            }
        }
        text
    }
}
