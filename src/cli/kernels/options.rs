//! The options about kernels that `reco`, `bench` and `kernels build` share, and what they print.

use crate::backend::kernels::Profile;
use crate::cli::console::{self, grouped};
use crate::{KernelOptions, Reconstruction};
use itstrack_hip_host::supply::Notice;
use std::path::PathBuf;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Kernels")]
pub struct CompileOptions {
    /// Compile the detector, the field and the cuts into the kernels; the results are the same
    #[arg(long, alias = "specialize")]
    specialise: bool,
    /// Threads in a block [default: by architecture]
    #[arg(long, value_name = "N")]
    block_size: Option<u32>,
    /// Neither read nor write the cache of compiled kernels
    #[arg(long)]
    no_cache: bool,
    /// Say where the kernels came from, and why the cache did not have them
    #[arg(short, long)]
    verbose: bool,
}

impl CompileOptions {
    pub fn options(&self) -> KernelOptions {
        KernelOptions {
            cache: !self.no_cache,
            specialise: self.specialise,
            block_size: self.block_size,
            listener: if self.verbose { show_all } else { show_important },
            ..KernelOptions::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Kernels")]
pub struct RunOptions {
    /// Run the kernels of a bundle from `itstrack kernels build`, with no compiler
    #[arg(long, value_name = "FILE")]
    kernels: Option<PathBuf>,
    /// Print each kernel's time on the device and each buffer's size
    #[arg(long)]
    profile: bool,
    /// Launch the kernels one by one, and replay no graph
    #[arg(long)]
    no_graphs: bool,
    #[command(flatten)]
    compile: CompileOptions,
}

impl RunOptions {
    pub fn options(&self) -> KernelOptions {
        KernelOptions {
            bundle: self.kernels.clone(),
            profile: self.profile,
            graphs: !self.no_graphs,
            ..self.compile.options()
        }
    }
}

fn show_all(notice: Notice) {
    if let Notice::Warning(_) = notice { console::warning(notice) } else { console::tell(notice) }
}

fn show_important(notice: Notice) {
    if !matches!(notice, Notice::Detail(_)) {
        show_all(notice);
    }
}

/// Shows the profile of a result, if it has one.
pub fn tell_profile(result: &Reconstruction) {
    let profile = result.kernels.as_ref().and_then(|report| report.profile.as_ref());
    let Some(Profile { kernels, buffers }) = profile else { return };
    let mut times = vec![["kernel", "launches", "ms"].map(String::from).to_vec()];
    times.extend(kernels.iter().map(|kernel| {
        vec![kernel.name.to_owned(), grouped(kernel.launches), format!("{:.3}", kernel.milliseconds)]
    }));
    let mut sizes = vec![["buffer", "stage", "home", "bytes"].map(String::from).to_vec()];
    sizes.extend(buffers.iter().map(|buffer| {
        vec![buffer.name.into(), buffer.stage.into(), buffer.home.into(), grouped(buffer.bytes)]
    }));
    console::tell(format_args!("\n{}\n\n{}\n", console::table(&times), console::table(&sizes)));
}
