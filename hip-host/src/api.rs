//! The interfaces through which GPUs are reached.

use std::fmt;

/// A way to reach GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// AMD's HIP runtime and hiprtc.
    Hip,
    /// NVIDIA's driver API and NVRTC.
    Cuda,
    /// Any OpenCL 1.2 platform.
    OpenCl,
}

impl Api {
    /// All of them, the most preferred first.
    pub const ALL: [Api; 3] = [Api::Hip, Api::Cuda, Api::OpenCl];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Api::Hip => "hip",
            Api::Cuda => "cuda",
            Api::OpenCl => "opencl",
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
