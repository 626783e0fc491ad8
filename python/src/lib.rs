//! `itstrack._native`, the compiled part of the Python package. `python/itstrack` gives it its public face, and
//! `_native.pyi` there lists what is here.

#![forbid(unsafe_code)]

mod alignment;
mod calibrate;
mod errors;
mod frames;
mod options;
mod patterns;
mod process;
mod propagate;
mod refit;
mod result;
mod resume;
mod tables;
mod tracker;
mod waiting;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use crate::{
        alignment::Aligned,
        calibrate::FaultMaps,
        frames::{ChipTables, Frame, Pending},
        options::{Reading, Settings, check_choices},
        patterns::pattern_centres,
        propagate::{Field, at_radius, at_z, nearest_to},
        refit::{refit_stored, species},
        result::{Outcome, Report},
        resume::{progress, result_folders, stored_run},
        tables::read_columns,
        tracker::{Tracker, devices},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| itstrack::run_command(arguments))
    }
}
