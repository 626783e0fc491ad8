//! `itstrack demo`.

use super::Outcome;
use super::console::{self, grouped};
use super::options::TrackerOptions;
use super::summary::tell_warnings;
use crate::base::destination::Destination;
use crate::base::error::Result;
use crate::base::inputs::Inputs;
use crate::base::staging::{self, Staging};
use crate::evaluate::{Figures, Study};
use crate::report::{self, PAGE};
use crate::{Clusters, Detector, Effect, ReadOptions, Settings, Simulation, System, WriteOptions};
use clap::ValueEnum;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Demo {
    /// Keep the simulated frame, its result and its report in this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace an earlier frame and result
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// What collides
    #[arg(long, value_enum, default_value = "pp", ignore_case = true)]
    system: System,
    /// The number of readout frames [default: a whole time frame]
    #[arg(long, value_name = "N")]
    rofs: Option<u32>,
    /// Simulate the detector as operated, with repeated hits, dead chips and hot pixels; sets delta_rof=1
    #[arg(long)]
    operated: bool,
    #[command(flatten)]
    tracker: TrackerOptions,
}

impl Demo {
    pub fn run(self) -> Result<Outcome> {
        let scratch;
        let folder = &match &self.output {
            Some(folder) => folder.clone(),
            None => {
                scratch = Staging::scratch()?;
                scratch.path().join("frame")
            }
        };
        let (overwrite, inputs) = (self.overwrite, Inputs::default().and(self.tracker.files()));
        let write = WriteOptions { overwrite, inputs: inputs.clone(), ..WriteOptions::default() };
        let page_in =
            |folder: &PathBuf| Destination::new(&folder.join("report.html"), PAGE, overwrite, inputs.clone());
        write.check(folder)?;
        page_in(folder)?;

        let mut tracker = self.tracker.open()?;
        let mut usual = Simulation::default();
        if self.operated {
            usual.operated = Effect::value_variants().into();
            let settings = tracker.settings().clone();
            tracker.set_settings(Settings { delta_rof: settings.delta_rof.max(1), ..settings })?;
        }
        let settings = tracker.settings();
        let beam = settings.beam.unwrap_or(usual.beam);
        let simulation = Simulation { system: self.system, rofs: self.rofs, bz: settings.bz, beam, ..usual };
        let frame = simulation.run(&Detector::default())?;
        frame.write_sparing(folder, overwrite, &inputs)?;
        let result =
            tracker.reconstruct(&tracker.load(&Clusters::read(folder, &ReadOptions::default())?)?)?;
        result.write(folder, &write)?;
        tell_warnings(&result, &tracker.warnings);

        let study = Study::read(folder, folder, ReadOptions::default())?;
        let page = page_in(&self.output.map_or_else(|| staging::temporary("itstrack-demo-"), Ok)?)?;
        page.write(report::quality(&study, &[])?.html())?;
        let [collisions, clusters, vertices, tracks] =
            [frame.counts().0, frame.clusters().len(), result.vertices().len(), result.tracks().len()]
                .map(grouped);
        console::answer(format_args!(
            "Simulated {collisions} collisions in ALICE's ITS2, which left {clusters} clusters.\n\
             Found {vertices} vertices and {tracks} tracks in {:.1} ms.\n\n\
             Compared with the simulation's truth:\n{}\n\
             `itstrack demo -o DIR` keeps the tables, and `itstrack evaluate DIR DIR` prints every figure.\n\
             Open the plots and the event display in a browser:\n{page}",
            1e3 * result.elapsed.as_secs_f64(),
            headlines(&study.figures())
        ))?;
        Ok(Outcome::Success)
    }
}

/// A line for each of the main figures that could be measured.
fn headlines(figures: &Figures) -> String {
    let lines = [
        ("efficiency", 100.0, "%", "of the primary particles that leave a cluster on every layer are found"),
        ("fake_rate", 100.0, "%", "of the tracks have a cluster that is not their particle's"),
        ("vertex_efficiency", 100.0, "%", "of the collisions with five charged particles or more are found"),
        ("pt_resolution", 100.0, "%", "is the resolution of the transverse momentum"),
        ("dca_xy_resolution_um", 1.0, "µm", "is the resolution of a track's distance from the beam"),
    ];
    let line = |(name, scale, unit, meaning): (&str, f64, &str, &str)| {
        Some(format!("{:>7.1} {unit:<3} {meaning}\n", scale * figures.get(name)?.as_f64()?))
    };
    lines.into_iter().filter_map(line).collect()
}
