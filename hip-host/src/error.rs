//! What can go wrong with a device.

use crate::Api;

/// The result of anything that calls a driver.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure of a driver, a compiler or a device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A library or a device is not there.
    #[error("{api} is not available: {reason}")]
    Absent {
        /// The back end.
        api: Api,
        /// What is missing, and what to do about it.
        reason: String,
    },
    /// A call into a driver or a compiler failed.
    #[error("{call} failed with {name} ({code})")]
    Call {
        /// The function, by its vendor's name.
        call: &'static str,
        /// Its status.
        code: i32,
        /// The vendor's name for that status.
        name: String,
    },
    /// An allocation did not fit.
    #[error("{call} could not allocate {bytes} bytes: out of memory")]
    OutOfMemory {
        /// The function, by its vendor's name.
        call: &'static str,
        /// The size that was asked for.
        bytes: usize,
    },
    /// One of the two above, and what it interrupted.
    #[error("in stage {stage}, {cause}")]
    Fault {
        /// A stage of the chain, or one of the steps around it.
        stage: &'static str,
        /// What the driver said.
        cause: Box<Error>,
        /// Whether the device has stopped answering.
        is_lost: bool,
    },
    /// A frame cannot be split finely enough for the memory that it may take.
    #[error("the frame needs {needed} bytes")]
    TooLittleMemory {
        /// What would do.
        needed: u64,
    },
    /// The kernels did not compile.
    #[error("the kernels did not compile for {target}:\n{log}")]
    Compilation {
        /// The architecture or device.
        target: String,
        /// What the compiler said.
        log: String,
    },
    /// The device's arithmetic is not that of the other back ends.
    #[error("{device} gets {operation} wrong: {found:#010x} instead of {expected:#010x} for {operands}")]
    Arithmetic {
        /// The device's name.
        device: String,
        /// The operation.
        operation: &'static str,
        /// The values of its operands.
        operands: String,
        /// The bits that the device gave.
        found: u32,
        /// The right bits.
        expected: u32,
    },
    /// A bundle of kernels cannot be read, or is not for this program and device.
    #[error("cannot run the kernels in {0}")]
    Bundle(String),
    /// The driver, compiler or device cannot do what was asked.
    #[error("{0}")]
    Unsupported(String),
}

impl Api {
    pub(crate) fn absent(self, reason: impl Into<String>) -> Error {
        Error::Absent { api: self, reason: reason.into() }
    }
}

impl Error {
    /// The driver's function that failed, if one did.
    pub fn call(&self) -> Option<&'static str> {
        match self {
            Error::Call { call, .. } | Error::OutOfMemory { call, .. } => Some(call),
            Error::Fault { cause, .. } => cause.call(),
            _ => None,
        }
    }

    /// Names the stage of a failed call, unless it has one.
    pub fn during(self, stage: &'static str) -> Error {
        match self {
            Error::Call { .. } | Error::OutOfMemory { .. } => {
                Error::Fault { stage, cause: Box::new(self), is_lost: false }
            }
            other => other,
        }
    }
}
