//! The clusters that a reconstruction has made of pixels.

use super::Reconstruction;

/// A cluster that was made of pixels, with its repeats merged into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MadeCluster {
    /// The number of the readout frame in which it first appears.
    pub rof: u64,
    /// The number of the last one or, with intervals of time that overlap, of the last that its own covers.
    pub last_rof: u64,
    /// Its layer, from 0.
    pub layer: u8,
    /// Its chip's id.
    pub chip: u16,
    /// The number of its pixels. One that stays on counts once.
    pub size: u32,
    /// Global x, y and z of its centre of gravity (cm).
    pub position: [f32; 3],
    /// Azimuth of its chip's outward normal (rad).
    pub alpha: f32,
    /// Its error across the beam, in the chip's plane (cm).
    pub sigma_rphi: f32,
    /// The same along the beam (cm).
    pub sigma_z: f32,
}

impl Reconstruction {
    /// The clusters that were made of its pixels, in the order of their first pixels. A track's `clusters` are
    /// places among them. There are none if the input was clusters, compact or not.
    pub fn made_clusters(&self) -> Option<Vec<MadeCluster>> {
        let table = self.output.clusters.as_ref().filter(|_| self.info.has_pixels())?;
        let numbers = &self.info.rof_numbers;
        let rows = table.rof_starts.windows(2).zip(numbers);
        let rows =
            rows.flat_map(|(ends, &rof)| (ends[0] as usize..ends[1] as usize).map(move |row| (row, rof)));
        let cluster = |(row, rof): (usize, u64)| MadeCluster {
            rof,
            last_rof: numbers[table.last_rof[row] as usize],
            layer: table.layer[row],
            chip: table.sources[row].chip as u16,
            size: table.sources[row].size,
            position: [table.x[row], table.y[row], table.z[row]],
            alpha: table.alpha[row],
            sigma_rphi: table.errors[row].rphi,
            sigma_z: table.errors[row].z,
        };
        Some(rows.map(cluster).collect())
    }
}
