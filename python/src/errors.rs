//! The library's errors as Python's ordinary exceptions.

use itstrack::Error;
use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// The exception for an error, with the message that the command prints.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Io { path, cause, .. } => match cause.raw_os_error() {
            // Python picks the subclass by the number, and prints that itself.
            Some(number) => {
                let reason = cause.to_string().replace(&format!(" (os error {number})"), "");
                PyOSError::new_err((number, reason, path.into_os_string()))
            }
            None => std::io::Error::new(cause.kind(), message).into(),
        },
        Error::Input(_) | Error::Detector(_) | Error::Settings(_) => PyValueError::new_err(message),
        Error::Memory { .. } | Error::Device { is_out_of_memory: true, .. } => {
            PyMemoryError::new_err(message)
        }
        Error::Output(_) => PyFileExistsError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
