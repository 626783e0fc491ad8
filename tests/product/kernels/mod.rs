//! Kernels that compile once: the cache, bundles and specialisation.

mod bundles;
mod compilers;
mod running;

use crate::support::{Desk, Run};
use std::process::Command;

/// The command, with the desk's folder `cache` as its cache.
fn command(desk: &Desk, arguments: &str) -> Command {
    let mut command = desk.command(arguments);
    command.env("ITSTRACK_CACHE_DIR", desk.path("cache"));
    command
}

/// What a command that must succeed tells on standard error.
#[track_caller]
fn told(command: &mut Command) -> String {
    let run = Run::from(command.output().unwrap());
    assert_eq!(run.status, Some(0), "{command:?}\n{}", run.stderr);
    run.stderr
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "there is no `{words}` in:\n{text}");
}
