//! The CPU pipeline. Internal to `itstrack`: nothing here is a stable API.
