//! The command and the library, as users meet them.

mod artefacts;
mod backends;
mod bad_input;
mod commands;
mod forms;
mod hostile;
mod interrupted;
mod kernels;
mod library;
mod limits;
mod odd_input;
mod options;
mod overwriting;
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
