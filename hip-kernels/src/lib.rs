//! The kernels. Internal to `itstrack`: nothing here is a stable API.
