//! Labelling a finished reconstruction with the truth of its input.

use super::truth::{read_collisions, read_owners, read_particles};
use super::vertices::{Point, pair_up};
use crate::base::error::{Error, Result};
use crate::input::set::Set;
use crate::result::Reconstruction;
use crate::result::labels::{Label, TruthLabels, leading_particles};
use itstrack_core::data::NONE;
use std::collections::HashMap;
use std::path::Path;

impl Reconstruction {
    /// Reads the truth of `input`, which this was made from, so that [`Reconstruction::write`] labels every
    /// table. Tells whether the input has truth.
    pub fn add_labels(&mut self, input: impl AsRef<Path>) -> Result<bool> {
        let set = Set::locate(input.as_ref())?;
        let Some(by_row) = read_owners(&set.clusters)? else { return Ok(false) };
        let items = self.info.chip_data.as_ref().map_or(self.info.clusters, |data| data.len());
        if by_row.len() != items + self.info.origin.skipped_rows {
            let name = set.clusters.display();
            return Err(Error::Input(format!("{name} is not the input of this reconstruction")));
        }
        let rows = (0..self.info.clusters as u32).map(|position| self.info.row(position) as usize);
        let owners = match self.artefacts.as_ref().and_then(|artefacts| artefacts.pixel_clusters.as_ref()) {
            Some(clusters) => {
                let clusters = clusters.iter().map(|&cluster| i64::from(cluster as i32));
                leading_particles(clusters.zip(by_row.iter().map(|owners| owners[0])), self.info.clusters)
            }
            None if self.info.has_pixels() => {
                return Err(Error::Input(
                    "a result of pixels can be labelled only if it keeps its artefacts".into(),
                ));
            }
            None => rows.map(|row| by_row[row]).collect(),
        };
        let mut truth = TruthLabels { owners, vertices: None, seed_vertices: None };

        if let Some(particles) = read_particles(&set.clusters)? {
            let collisions: HashMap<i64, i64> =
                particles.iter().map(|each| (each.number, each.collision)).collect();
            let mut members = vec![Vec::new(); self.output.vertices.len()];
            for track in self.output.tracks.iter().filter(|track| track.vertex != NONE) {
                let collision = collisions.get(&truth.of(track.hits.as_slice()).owner);
                members[track.vertex as usize].push(collision.copied().unwrap_or(-1));
            }
            truth.vertices = Some(members.into_iter().map(|each| Label::of(each.into_iter())).collect());
        }
        if let (Some(collisions), Some(artefacts)) = (read_collisions(&set.clusters)?, &self.artefacts) {
            let seeds = artefacts.seed_vertices.iter().map(|seed| Point {
                rof: self.info.rof_numbers[seed.place.rof as usize] as i64,
                position: seed.values.map(f64::from),
                ..Point::default()
            });
            let partners = pair_up(&collisions, &seeds.collect::<Vec<_>>());
            let label =
                |partner: Option<usize>| Label::of(partner.map(|at| collisions[at].number).into_iter());
            truth.seed_vertices = Some(partners.into_iter().map(label).collect());
        }
        self.truth = Some(truth);
        Ok(true)
    }
}
