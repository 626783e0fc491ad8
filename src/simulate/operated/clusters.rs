//! The clusters that a frame's pixels amount to, with nothing masked and nothing joined across readout frames.

use super::layout::{Layout, MAX_CHIPS};
use super::response::Pixel;
use crate::clusters::Columns;
use crate::result::labels::leading_particles;
use itstrack_core::data::{Items, Readout};
use itstrack_cpu::clusters_of_items;

/// A centre of gravity is rounded to this fraction of a pixel.
const CENTRE_STEPS: f64 = 64.0;

#[derive(Clone, Debug)]
pub struct PixelCluster {
    pub rof: u32,
    /// Its place in the layout.
    pub chip: usize,
    pub size: u32,
    /// The two with most of its pixels, or -1.
    pub particles: [i32; 2],
    /// Of its pixels' rows, and of their columns.
    sums: [u64; 2],
    least: [u16; 2],
    most: [u16; 2],
}

impl PixelCluster {
    pub fn centre(&self) -> [f64; 2] {
        self.sums
            .map(|sum| (CENTRE_STEPS * sum as f64 / f64::from(self.size)).round_ties_even() / CENTRE_STEPS)
    }

    pub fn span(&self, axis: usize) -> u16 {
        self.most[axis] - self.least[axis] + 1
    }
}

/// Each pixel's cluster. They are numbered in the order of their first pixels.
fn numbers(pixels: &[Pixel]) -> Vec<i64> {
    let addresses: Vec<[u16; 3]> = pixels.iter().map(|pixel| pixel.address).collect();
    let mut starts = vec![0];
    for of_rof in pixels.chunk_by(|a, b| a.rof == b.rof) {
        starts.push(starts[starts.len() - 1] + of_rof.len() as u32);
    }
    let (items, mask) = (Items::Pixels(&addresses), &vec![0; MAX_CHIPS + 1]);
    let numbers =
        clusters_of_items(Readout { starts: &starts, items, placements: &[], mask, covered: &[] }, &[]);
    numbers.into_iter().map(i64::from).collect()
}

pub fn of(pixels: &[Pixel]) -> Vec<PixelCluster> {
    let (numbers, mut clusters) = (numbers(pixels), Vec::new());
    for (&Pixel { rof, address: [chip, row, col], .. }, &number) in pixels.iter().zip(&numbers) {
        let (chip, place) = (chip.into(), [row, col]);
        if number as usize == clusters.len() {
            let (least, most) = (place, place);
            clusters.push(PixelCluster { rof, chip, size: 0, particles: [-1; 2], sums: [0; 2], least, most });
        }
        let cluster = &mut clusters[number as usize];
        cluster.size += 1;
        for (axis, line) in place.into_iter().enumerate() {
            cluster.sums[axis] += u64::from(line);
            cluster.least[axis] = line.min(cluster.least[axis]);
            cluster.most[axis] = line.max(cluster.most[axis]);
        }
    }
    let labelled = numbers.into_iter().zip(pixels.iter().map(|pixel| pixel.particle.into()));
    let leading = leading_particles(labelled, clusters.len());
    for (cluster, particles) in clusters.iter_mut().zip(leading) {
        cluster.particles = particles.map(|particle| particle as i32);
    }
    clusters
}

pub fn columns(clusters: &[PixelCluster], layout: &Layout) -> Columns {
    let mut columns = Columns::default();
    for cluster in clusters {
        let (chip, [x, y, z]) =
            (&layout.chips[cluster.chip], layout.position(cluster.chip, cluster.centre()));
        columns.rof.push(cluster.rof.into());
        columns.layer.push(chip.layer);
        columns.x.push(x as f32);
        columns.y.push(y as f32);
        columns.z.push(z as f32);
        columns.alpha.push(chip.alpha as f32);
    }
    columns
}
