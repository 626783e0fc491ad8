//! The kernels. Internal to `itstrack`: nothing here is a stable API.

/// The constants, types and functions of `itstrack-core`, translated. It belongs after the portability header.
pub const CORE_HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/core.h"));
