//! Truth for the tables of a finished reconstruction.

use crate::error::{Error, Result};
use crate::evaluate::truth::{read_collisions, read_owners, read_particles};
use crate::evaluate::vertices::{Point, pair_up};
use crate::input::set::Set;
use crate::reconstruction::Reconstruction;
use itstrack_core::setup::NONE;
use std::collections::HashMap;
use std::path::Path;

/// Whose some clusters or tracks are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// The commonest owner, and the lowest of several; -1 if all are noise.
    pub owner: i64,
    /// How many are that owner's.
    pub own: usize,
    /// Whether all are.
    pub pure: bool,
}

impl Label {
    /// Negative owners are noise.
    pub fn of(owners: impl Iterator<Item = i64>) -> Label {
        let mut owners: Vec<i64> = owners.collect();
        owners.sort_unstable();
        let runs = owners.chunk_by(|a, b| a == b).filter(|run| run[0] >= 0);
        let (owner, own) = runs.rev().max_by_key(|run| run.len()).map_or((-1, 0), |run| (run[0], run.len()));
        Label { owner, own, pure: own > 0 && own == owners.len() }
    }
}

/// What the input says of a reconstruction's clusters and vertices.
#[derive(Debug)]
pub struct TruthLabels {
    /// The particle of each position in the frame's columns.
    owners: Vec<i64>,
    /// For each vertex, if the particles' collisions are known.
    pub vertices: Option<Vec<Label>>,
    /// For each seeding vertex, if the collisions' positions are known.
    pub seed_vertices: Option<Vec<Label>>,
}

impl TruthLabels {
    pub fn of(&self, clusters: &[u32]) -> Label {
        let present = clusters.iter().filter(|&&position| position != NONE);
        Label::of(present.map(|&position| self.owners[position as usize]))
    }
}

impl Reconstruction {
    /// Reads the truth of `input`, which this was made from, so that [`Reconstruction::write`] labels every
    /// table. Tells whether the input has truth.
    pub fn add_labels(&mut self, input: impl AsRef<Path>) -> Result<bool> {
        let set = Set::locate(input.as_ref())?;
        let Some(by_row) = read_owners(&set.clusters)? else { return Ok(false) };
        if by_row.len() != self.labels.clusters + self.labels.origin.skipped_rows {
            let name = set.clusters.display();
            return Err(Error::Input(format!("{name} is not the input of this reconstruction")));
        }
        let rows = (0..self.labels.clusters as u32).map(|position| self.labels.row(position) as usize);
        let owners = rows.map(|row| by_row[row]).collect();
        let mut truth = TruthLabels { owners, vertices: None, seed_vertices: None };

        if let Some(particles) = read_particles(&set.clusters)? {
            let collisions: HashMap<i64, i64> =
                particles.iter().map(|each| (each.number, each.collision)).collect();
            let mut members = vec![Vec::new(); self.output.vertices.len()];
            for track in self.output.tracks.iter().filter(|track| track.vertex != NONE) {
                let collision = collisions.get(&truth.of(&track.clusters).owner);
                members[track.vertex as usize].push(collision.copied().unwrap_or(-1));
            }
            truth.vertices = Some(members.into_iter().map(|each| Label::of(each.into_iter())).collect());
        }
        if let (Some(collisions), Some(artefacts)) = (read_collisions(&set.clusters)?, &self.artefacts) {
            let seeds = artefacts.seed_vertices.iter().map(|seed| Point {
                rof: self.labels.rof_numbers[seed.place.rof as usize] as i64,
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

#[cfg(test)]
mod tests {
    use super::Label;

    #[test]
    fn the_commonest_particle_labels_and_noise_never_does() {
        let label = |owners: &[i64]| Label::of(owners.iter().copied());
        assert_eq!(label(&[7, 7, 7]), Label { owner: 7, own: 3, pure: true });
        assert_eq!(label(&[9, 4, 9, 4]), Label { owner: 4, own: 2, pure: false });
        assert_eq!(label(&[-1, -1, 3]), Label { owner: 3, own: 1, pure: false });
        assert_eq!(label(&[-1, -1]), Label { owner: -1, own: 0, pure: false });
    }
}
