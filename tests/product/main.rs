//! The command and the library, as users meet them.

mod backends;
mod bad_input;
mod commands;
mod forms;
mod library;
mod results;
mod sheet;
mod support;
