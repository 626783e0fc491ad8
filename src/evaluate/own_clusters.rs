//! The clusters that a result made of its input's pixels, and whose they are.

use super::columns::{open, wholes};
use super::load::Input;
use super::truth::{Truth, beside, open_again, whole_if_any};
use crate::base::error::{Error, Result};
use crate::input::calibration;
use crate::input::set::{Set, find_table, require_table};
use crate::result::labels::leading_particles;
use crate::table::Table;
use crate::{Clusters, ReadOptions};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub struct OwnClusters {
    set: Set,
    pixels: PathBuf,
    clusters: PathBuf,
    /// The table that gives each pixel's cluster, which is an artefact.
    members: Option<PathBuf>,
}

impl OwnClusters {
    /// Nothing if the result was made from clusters. Its folder may hold those too, as `demo` leaves it.
    pub fn locate(input: &Path, result: &Path, record: &Value) -> Result<Option<OwnClusters>> {
        let members = find_table(result, "pixel_clusters");
        let mut written = record["checksums"].as_object().into_iter().flatten().map(|(name, _)| name);
        let clusters = match (written.find(|name| name.starts_with("clusters.")), &members) {
            (Some(name), _) => result.join(name),
            (None, Some(_)) => require_table(result, "clusters")?,
            (None, None) => return Ok(None),
        };
        let set = Set::locate(input)?;
        let pixels = set.table("pixels").unwrap_or_else(|| set.clusters.clone());
        Ok(Some(OwnClusters { set, pixels, clusters, members }))
    }

    /// They get the conditions and the chips of the input.
    pub fn read(&self, options: &ReadOptions) -> Result<Clusters> {
        let detector = Some(options.detector.clone().map_or_else(|| self.set.detector(), Ok)?);
        // They were made in their real places, so the alignment is not applied again.
        let [chips, dead_chips, hot_pixels, _alignment] =
            calibration::files(Some(&self.set), options).map(|(_, path)| path);
        let options = ReadOptions { detector, chips, dead_chips, hot_pixels, ..ReadOptions::default() };
        let mut clusters = Clusters::read(&self.clusters, &options)?;
        clusters.conditions = self.set.conditions()?;
        Ok(clusters)
    }

    /// Whether the input seems to have truth, but it is unknown which cluster each pixel went to.
    pub fn lacks_members(&self) -> bool {
        self.members.is_none()
            && self.pixels.parent().and_then(|folder| find_table(folder, "particles")).is_some()
    }

    /// Nothing unless the pixels have a column `particle`, and it is known which cluster each went to.
    pub fn truth(&self, input: &Input) -> Result<Option<Truth>> {
        let Some(members) = self.members.as_deref().map(open).transpose()? else { return Ok(None) };
        let Some(pixels) = open_again(&self.pixels)? else { return Ok(None) };
        let Some(particles) = whole_if_any(&pixels, "particle")? else { return Ok(None) };
        let [clusters] = wholes(&members, ["cluster"])?;
        if clusters.len() != particles.len() {
            return Err(Error::Input(format!(
                "{} has {} rows, but {} has {}; name the pixels that this result was made from",
                members.name,
                clusters.len(),
                pixels.name,
                particles.len()
            )));
        }
        self.check(&pixels, &members, &clusters, input.rows.len())?;
        let owners = leading_particles(clusters.into_iter().zip(particles), input.rows.len());
        let mut truth = Truth::of(&self.pixels, &owners, input)?;

        // Masking and merging must not make a particle seem to have had fewer layers.
        let plain = beside(&self.pixels, "clusters")?;
        if let (Some(truth), Some(plain)) = (&mut truth, plain)
            && let (Some(particles), Some(layers)) =
                (whole_if_any(&plain, "particle")?, whole_if_any(&plain, "layer")?)
        {
            truth.set_layers(particles.into_iter().zip(layers), input.detector.layer_count());
        }
        Ok(truth)
    }

    /// Refuses a pixel whose cluster does not exist, or is on another chip.
    fn check(&self, pixels: &Table, members: &Table, clusters: &[i64], count: usize) -> Result<()> {
        let chips = whole_if_any(pixels, "chip")?.zip(whole_if_any(&open(&self.clusters)?, "chip")?);
        let fits = |row: usize| match usize::try_from(clusters[row]) {
            Ok(cluster) => {
                cluster < count
                    && chips.as_ref().is_none_or(|(ours, own)| own.get(cluster) == Some(&ours[row]))
            }
            Err(_) => clusters[row] == -1,
        };
        (0..clusters.len()).find(|&row| !fits(row)).map_or(Ok(()), |row| {
            Err(Error::Input(format!(
                "{}: the result has no cluster {} on this pixel's chip; is this the result of another input?",
                members.place(row),
                clusters[row]
            )))
        })
    }
}
