//! Dead chips and hot pixels, found from the data. `docs/operation.md` gives the method.

mod dead;
mod hot;
mod tally;

use crate::Clusters;
use crate::base::error::{Error, Result};
use crate::base::folder::{self, Folder};
use crate::base::inputs::Inputs;
use crate::geometry::calibration::HotPixel;
use crate::geometry::chips::Chip;
use crate::input::set::Set;
use crate::input::{ReadOptions, calibration};
use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use tally::Tally;

const DEAD_CHIPS: &str = "dead_chips.csv";
const HOT_PIXELS: &str = "hot_pixels.csv";

/// The dead chips and the hot pixels that some data show. This is what `itstrack calibrate` does:
///
/// ```
/// use itstrack::{Detector, Effect, FaultMaps, ReadOptions, Simulation};
/// # let folder = tempfile::tempdir().unwrap();
/// # let (input, output) = (folder.path().join("frame"), folder.path().join("maps"));
/// # let mut simulation = Simulation::default();
/// # (simulation.rofs, simulation.operated) = (Some(12), vec![Effect::Dead, Effect::Hot]);
/// # simulation.run(&Detector::default())?.write(&input, false)?;
///
/// let maps = FaultMaps::find([&input], &ReadOptions::default())?;
/// assert!(maps.dead_chips().len() >= 9);
/// maps.write(&output, false)?;
/// # Ok::<(), itstrack::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FaultMaps {
    dead: Vec<Chip>,
    /// With the number of readout frames in which each has fired.
    hot: Option<Vec<(HotPixel, u64)>>,
    warnings: Vec<String>,
    inputs: Inputs,
}

impl FaultMaps {
    /// Reads pixels, or clusters with a column `chip`, one input at a time. The chips' places must be known, and any
    /// earlier maps are not used.
    pub fn find(
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &ReadOptions,
    ) -> Result<FaultMaps> {
        let none = || Some("none".into());
        let options = ReadOptions {
            dead_chips: none(),
            hot_pixels: none(),
            alignment: None,
            vertices: None,
            keep_chips: true,
            ..options.clone()
        };
        let (mut tally, mut checksums) = (None, HashSet::new());
        let (mut warnings, mut files) = (Vec::new(), Inputs::default());
        for input in inputs {
            let (input, clusters) = (input.as_ref(), Clusters::read(input.as_ref(), &options)?);
            files = files.and(files_read(input, &options));
            if !checksums.insert(clusters.origin.made_from["clusters"].to_string()) {
                warnings.push(format!(
                    "{} has the same data as an earlier input, and is left out",
                    input.display()
                ));
                continue;
            }
            warnings.extend_from_slice(&clusters.origin.warnings);
            let tally = match &mut tally {
                Some(tally) => tally,
                None => tally.insert(Tally::new(&clusters).map_err(|problem| fault(input, problem))?),
            };
            tally.add(&clusters, input, &options)?;
        }
        let tally = tally.ok_or_else(|| Error::Settings("there is no input to calibrate with".into()))?;
        let hot = tally.hot_pixels(&mut warnings);
        let dead = tally.dead_chips(hot.as_deref().unwrap_or_default(), &mut warnings);
        Ok(FaultMaps { dead, hot, warnings, inputs: files })
    }

    /// The ids of the dead chips, rising.
    pub fn dead_chips(&self) -> impl ExactSizeIterator<Item = u16> {
        self.dead.iter().map(|chip| chip.id)
    }

    /// Each hot pixel's chip, row and column, rising. Nothing if no input had rows and columns.
    pub fn hot_pixels(&self) -> Option<impl ExactSizeIterator<Item = [u16; 3]>> {
        Some(self.hot.as_ref()?.iter().map(|(pixel, _)| [pixel.chip, pixel.row, pixel.col]))
    }

    /// What the user should know, such as what the data were too few to decide.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Writes `dead_chips.csv` and, if they could be sought, `hot_pixels.csv` into `folder`, both or neither.
    pub fn write(&self, folder: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        let target = folder.as_ref();
        let names = &[DEAD_CHIPS, HOT_PIXELS][..1 + usize::from(self.hot.is_some())];
        let check = || folder::check(target, names, overwrite, &[&self.inputs]);
        Folder::write(target, check, |folder| {
            folder.add(DEAD_CHIPS.as_ref(), |file| {
                writeln!(file, "chip_id,layer")?;
                self.dead.iter().try_for_each(|chip| writeln!(file, "{},{}", chip.id, chip.layer))
            })?;
            self.hot.iter().try_for_each(|hot| {
                folder.add(HOT_PIXELS.as_ref(), |file| {
                    writeln!(file, "chip_id,row,col,rofs")?;
                    hot.iter().try_for_each(|(HotPixel { chip, row, col }, rofs)| {
                        writeln!(file, "{chip},{row},{col},{rofs}")
                    })
                })
            })
        })
    }

    /// Refuses, before the work is done, a folder that [`FaultMaps::write`] is sure to refuse.
    pub(crate) fn check(folder: &Path, overwrite: bool) -> Result<()> {
        folder::check(folder, &[DEAD_CHIPS], overwrite, &[]).map(drop)
    }
}

/// An input's earlier maps are not among them, so new ones may take their place.
fn files_read(input: &Path, options: &ReadOptions) -> Vec<PathBuf> {
    let Ok(set) = Set::locate(input) else { return Vec::new() };
    let tables = calibration::files(Some(&set), options).into_iter().filter_map(|(_, path)| path);
    tables.chain([set.clusters]).collect()
}

fn fault(input: &Path, problem: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {problem}", input.display()))
}
