//! Translates the shared part of `itstrack-core` into a header that HIP, CUDA and OpenCL C all compile.
//! Internal to `itstrack`: nothing here is a stable API.
//!
//! [`Program::parse`] collects the items and their types, and [`Program::header`] writes them out.
//! `docs/architecture.md` lists the subset. The input has already passed rustc, so the generator
//! follows types but does not check them.

#![forbid(unsafe_code)]

mod body;
mod error;
mod header;
mod items;
mod literals;
mod names;
mod types;

pub use error::Error;
pub use items::{Constant, Function, Program, Source, Struct, is_skipped};
pub use names::{constant_name, field_name, item_name};
pub use types::{Scalar, Type};
