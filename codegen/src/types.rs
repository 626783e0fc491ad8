//! The types of the subset.

use crate::names::item_name;

/// A number or a truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    F32,
    U32,
    I32,
    U64,
    I64,
    /// For indices, lengths and loop counters only. It is 64 bits wide in the header.
    Usize,
}

impl Scalar {
    const ALL: [Scalar; 7] =
        [Scalar::Bool, Scalar::F32, Scalar::U32, Scalar::I32, Scalar::U64, Scalar::I64, Scalar::Usize];

    pub(crate) fn named(name: &str) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.rust_name() == name)
    }

    /// Its name in Rust.
    pub fn rust_name(self) -> &'static str {
        match self {
            Scalar::Bool => "bool",
            Scalar::F32 => "f32",
            Scalar::U32 => "u32",
            Scalar::I32 => "i32",
            Scalar::U64 => "u64",
            Scalar::I64 => "i64",
            Scalar::Usize => "usize",
        }
    }

    /// Its name in the header.
    pub fn c_name(self) -> &'static str {
        if self == Scalar::Usize { "u64" } else { self.rust_name() }
    }

    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Scalar::Bool | Scalar::F32)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Scalar::I32 | Scalar::I64)
    }

    pub(crate) fn bits(self) -> u32 {
        if matches!(self, Scalar::U64 | Scalar::I64 | Scalar::Usize) { 64 } else { 32 }
    }
}

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    /// A struct of the program, by its Rust name.
    Struct(String),
    Array(Box<Type>, usize),
    /// `&[T]`: a pointer into global memory.
    Slice(Box<Type>),
    /// What a statement gives.
    Unit,
    /// What `return`, `break` and `continue` give.
    Never,
    /// A literal without a suffix whose type is still being inferred. No item has this type.
    Open(usize),
}

impl Type {
    /// The C declaration of `name` with this type.
    pub fn declare(&self, name: &str) -> String {
        match self {
            Type::Scalar(scalar) => format!("{} {name}", scalar.c_name()),
            Type::Struct(structure) => format!("{} {name}", item_name(structure)),
            Type::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Type::Slice(element) => format!("GLOBAL const {}", element.declare(&format!("*{name}"))),
            Type::Unit | Type::Never | Type::Open(_) => format!("void {name}"),
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self, Type::Scalar(_) | Type::Open(_))
    }

    /// What is left without the arrays and slices around it.
    pub(crate) fn innermost(&self) -> &Type {
        match self {
            Type::Array(element, _) | Type::Slice(element) => element.innermost(),
            other => other,
        }
    }
}
