//! GPU drivers and the GPU pipeline. Internal to `itstrack`: nothing here is a stable API.
