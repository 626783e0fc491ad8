//! `itstrack kernels`: bundles of compiled kernels, and the cache.

mod build;
mod cache;
mod list;
mod options;

pub use options::{CompileOptions, RunOptions, tell_profile};

use super::{Outcome, console};
use crate::base::destination::{Destination, Kind};
use crate::base::error::{Error, Result};
use crate::base::folder::{self, Folder};
use crate::base::inputs::{Inputs, refusal};
use crate::base::staging;
use clap::{Args, Subcommand};
use itstrack_hip_host::store::{Bundle, BundleError, CodeObject, MAGIC};
use itstrack_hip_host::supply::source_digest;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Kernels {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Compile a bundle, with which `reco --kernels` needs no compiler
    Build(Box<build::Build>),
    /// Show a bundle's code objects, with each kernel's registers and memory
    List(Box<list::List>),
    /// Check that a bundle is whole, and that this program can run it
    Verify {
        /// The bundle
        file: PathBuf,
    },
    /// Take a bundle apart into a manifest and its code objects
    Unpack {
        /// The bundle
        file: PathBuf,
        /// A new or empty folder
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// Put an unpacked bundle together again, with new sizes and checksums
    Pack {
        /// The folder with manifest.json
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        output: Output,
    },
    /// List or clear the cache of compiled kernels
    Cache(cache::Inspect),
}

impl Kernels {
    pub fn run(self) -> Result<Outcome> {
        match self.action {
            Action::Build(build) => build.run()?,
            Action::List(list) => list.run()?,
            Action::Verify { file } => return verify(&file),
            Action::Unpack { file, output } => unpack(&Bundle::read(&file)?, &output)?,
            Action::Pack { folder, output } => {
                let bundle = Bundle::pack(&folder)?;
                bundle.objects.iter().filter_map(CodeObject::flaw).for_each(console::warning);
                let parts = staging::names_in(&folder).map_err(Error::io(&folder))?.into_iter();
                // An earlier bundle in the folder is no part.
                let parts = parts.map(|name| folder.join(name)).filter(|part| Bundle::read(part).is_err());
                write(&bundle, &output.destination(Inputs::default().and(parts))?)?;
            }
            Action::Cache(cache) => cache.run()?,
        }
        Ok(Outcome::Success)
    }
}

impl From<BundleError> for Error {
    fn from(error: BundleError) -> Error {
        Error::Input(error.to_string())
    }
}

#[derive(Args)]
struct Output {
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace the file even if it is no bundle
    #[arg(long, alias = "force")]
    overwrite: bool,
}

impl Output {
    fn destination(&self, inputs: Inputs) -> Result<Destination> {
        Destination::new(&self.output, Kind { plural: "bundles", mark: MAGIC }, self.overwrite, inputs)
    }
}

fn unpack(bundle: &Bundle, target: &Path) -> Result<()> {
    let check = || {
        let none = folder::check(target, &[""; 0], false, &[])?;
        if staging::names_in(target).unwrap_or_default().iter().any(|name| name != staging::NAME) {
            return Err(refusal(target, "is not empty; unpack into a new folder"));
        }
        Ok(none)
    };
    Folder::write(target, check, |folder| {
        bundle.unpack().into_iter().try_for_each(|(name, bytes)| folder.add_bytes(name, bytes))
    })
}

fn write(bundle: &Bundle, file: &Destination) -> Result<()> {
    file.write(bundle.to_bytes())?;
    let architectures: Vec<_> = bundle.objects.iter().map(|object| &*object.recipe.architecture).collect();
    console::tell(format_args!("wrote {file} for {}", architectures.join(", ")));
    Ok(())
}

fn verify(file: &Path) -> Result<Outcome> {
    let bundle = Bundle::read(file)?;
    console::answer(format_args!("{}: every checksum holds", file.display()))?;
    let mut outcome = Outcome::Success;
    for object in &bundle.objects {
        let foreign = (object.recipe.source != source_digest())
            .then(|| "it was made from other source than this program's".to_owned());
        let objection = foreign.or_else(|| object.flaw());
        if objection.is_some() {
            outcome = Outcome::Failure;
        }
        let verdict = objection.unwrap_or_else(|| "this program can run it".to_owned());
        console::answer(format_args!("{}: {verdict}", object.recipe.architecture.escape_debug()))?;
    }
    Ok(outcome)
}
