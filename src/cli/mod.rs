//! The command line. Each command has a module with its arguments and a `run`.

mod align;
mod batch;
mod bench;
mod calibrate;
mod completions;
mod console;
mod demo;
mod detector;
mod devices;
mod job;
mod kernels;
mod options;
mod quality;
mod queue;
mod read_ahead;
mod reco;
mod refit;
mod selftest;
mod settings;
#[cfg(unix)]
mod signals;
mod simulate;
mod summary;

use crate::base::error::{Error, Result};
use crate::base::memory;
use clap::{Parser, Subcommand};
use std::ffi::OsString;

/// Vertices and fitted tracks from the clusters of a silicon tracker, with the same bits on GPUs and CPUs
#[derive(Parser)]
#[command(name = "itstrack", version, args_override_self = true, after_help = "Start with `itstrack demo`.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate a time frame, reconstruct it, print the quality and write a report
    Demo(demo::Demo),
    /// Turn clusters into vertices and fitted tracks
    Reco(reco::Reco),
    /// Find where the sensors really are from the tracks, for `reco --alignment`
    Align(align::Align),
    /// Find the dead chips and the hot pixels from the data
    Calibrate(calibrate::Calibrate),
    /// Fit the tracks of a result again as another kind of particle
    Refit(refit::Refit),
    /// Time the reconstruction of one input
    Bench(bench::Bench),
    /// Say whether two results are identical, and where they first part
    Compare(quality::Compare),
    /// Measure a result's quality, against the truth if the input has it
    Evaluate(quality::Evaluate),
    /// Write a page with a result's plots and an event display
    Report(quality::Report),
    /// Make a time frame with truth
    Simulate(simulate::Simulate),
    /// Print the settings in force, as a file for --config
    Settings(settings::Print),
    /// Print a detector, or draft one from a cluster file
    #[command(subcommand)]
    Detector(detector::Command),
    /// List the devices of every back end
    Devices(devices::Devices),
    /// Check that every device gives the CPU's bits
    Selftest(selftest::Selftest),
    /// Build, inspect and take apart bundles of compiled kernels, and list or clear their cache
    Kernels(kernels::Kernels),
    /// Print a script with which a shell completes this program's arguments
    Completions(completions::Completions),
}

/// How a command ended, if not with an error.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Success = 0,
    /// It has told of a failure or a difference.
    Failure = 1,
}

const WRONG_USAGE: u8 = 2;

/// Runs the `itstrack` command on `arguments`, the first of which is the program's name.
///
/// Returns the exit status: 0 for success, 1 for a failure or a difference, and 2 for wrong usage.
/// It is meant to be all that a process does: from its first call on, Ctrl-C removes unfinished files and ends the process.
pub fn run_command(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(error) => {
            let printed = console::answered(error.print());
            return if error.use_stderr() { WRONG_USAGE } else { status(printed.map(|()| Outcome::Success)) };
        }
    };
    #[cfg(unix)]
    signals::watch();
    crate::table::hush_decoders();
    if memory::most_addresses().is_some() && memory::free_bytes() < memory::BYTES_PER_THREAD {
        return status(Err(Error::Backend(
            "`ulimit -v` leaves too little memory to work in; raise it".into(),
        )));
    }
    // The other commands do so when they know their settings.
    if let Command::Compare(_)
    | Command::Evaluate(_)
    | Command::Refit(_)
    | Command::Report(_)
    | Command::Simulate(_)
    | Command::Detector(_) = command
    {
        start_threads(0);
    }
    status(run(command))
}

/// Starts the threads that read and write. If this process has its pool already, that one stays.
fn start_threads(wanted: usize) {
    let _ = rayon::ThreadPoolBuilder::new().num_threads(memory::threads(wanted)).build_global();
}

fn status(outcome: Result<Outcome>) -> u8 {
    match outcome {
        Ok(outcome) => outcome as u8,
        Err(error) => {
            console::error(&error);
            if matches!(error, Error::Settings(_)) { WRONG_USAGE } else { Outcome::Failure as u8 }
        }
    }
}

fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Demo(command) => command.run(),
        Command::Reco(command) => command.run(),
        Command::Align(command) => command.run(),
        Command::Calibrate(command) => command.run(),
        Command::Refit(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Evaluate(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Simulate(command) => command.run(),
        Command::Settings(command) => command.run(),
        Command::Detector(command) => command.run(),
        Command::Devices(command) => command.run(),
        Command::Selftest(command) => command.run(),
        Command::Kernels(command) => command.run(),
        Command::Completions(command) => command.run(),
    }
}
