//! The command and the library, as users meet them.

mod artefacts;
mod backends;
mod bad_input;
mod commands;
mod forms;
mod hostile;
mod kernels;
mod library;
mod options;
mod own_data;
mod pages;
mod physics;
mod results;
mod resume;
mod same_bits;
mod sheet;
mod splitting;
mod stored;
mod support;
mod warnings;
