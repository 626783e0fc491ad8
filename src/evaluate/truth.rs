//! What a simulation knows of its clusters.

use super::columns::{across, open, reals, wholes};
use super::load::Input;
use super::vertices::Point;
use crate::base::error::{Error, Result};
use crate::input::set::find_table;
use crate::result::labels::common_owner;
use crate::table::Table;
use std::collections::HashMap;
use std::iter::zip;
use std::path::Path;

pub struct Particle {
    pub number: i64,
    /// -1 if it has none, or the table does not say.
    pub collision: i64,
    pub pdg: i64,
    pub charge: f64,
    pub primary: bool,
    pub position: [f64; 3],
    pub momentum: [f64; 3],
    pub pt: f64,
    /// Bit `n` is set if it left a cluster on layer `n`.
    pub layers: u64,
    /// The earliest readout frame of its clusters.
    pub rof: i64,
}

impl Particle {
    pub fn crossed(&self) -> usize {
        self.layers.count_ones() as usize
    }

    pub fn phi(&self) -> f64 {
        self.momentum[1].atan2(self.momentum[0])
    }

    pub fn eta(&self) -> f64 {
        (self.momentum[2] / self.pt).asinh()
    }
}

pub struct Truth {
    pub particles: Vec<Particle>,
    /// For each row of the cluster file, the places in `particles` of its particle and, if it is merged, its second.
    pub owners: Vec<[Option<u32>; 2]>,
    pub collisions: Option<Vec<Point>>,
}

/// The table called `stem` in the folder of a cluster file.
pub fn beside(clusters: &Path, stem: &str) -> Result<Option<Table>> {
    find_table(clusters.parent().unwrap_or(Path::new("")), stem).map(|path| open(&path)).transpose()
}

pub fn whole_if_any(table: &Table, name: &str) -> Result<Option<Vec<i64>>> {
    table.column(name).ok().map(|_| wholes(table, [name]).map(|[values]| values)).transpose()
}

/// Nothing for what came through a pipe, which cannot be read again.
pub fn open_again(input: &Path) -> Result<Option<Table>> {
    (input.is_file() || input.is_dir()).then(|| open(input)).transpose()
}

/// Each row's particle and second particle, or -1.
pub fn read_owners(clusters: &Path) -> Result<Option<Vec<[i64; 2]>>> {
    let Some(table) = open_again(clusters)? else { return Ok(None) };
    let Some(first) = whole_if_any(&table, "particle")? else { return Ok(None) };
    let second = whole_if_any(&table, "second_particle")?.unwrap_or_default();
    Ok(Some(zip(first, second.into_iter().chain(std::iter::repeat(-1))).map(Into::into).collect()))
}

pub fn read_particles(clusters: &Path) -> Result<Option<Vec<Particle>>> {
    let Some(table) = beside(clusters, "particles")? else { return Ok(None) };
    let [number, pdg, charge, primary] = wholes(&table, ["particle", "pdg", "charge", "primary"])?;
    let (momentum, position) = (reals(&table, ["px", "py", "pz"])?, reals(&table, ["vx", "vy", "vz"])?);
    let collision = whole_if_any(&table, "collision")?;
    let particle = |row: usize| Particle {
        number: number[row],
        collision: collision.as_ref().map_or(-1, |collision| collision[row]),
        pdg: pdg[row],
        charge: charge[row] as f64,
        primary: primary[row] != 0,
        position: across(&position, row),
        momentum: across(&momentum, row),
        pt: momentum[0][row].hypot(momentum[1][row]).into(),
        layers: 0,
        rof: i64::MAX,
    };
    Ok(Some((0..number.len()).map(particle).collect()))
}

pub fn read_collisions(clusters: &Path) -> Result<Option<Vec<Point>>> {
    let Some(table) = beside(clusters, "collisions")? else { return Ok(None) };
    let mut collisions = Point::read_all(&table, "n_charged")?;
    for (collision, number) in
        collisions.iter_mut().zip(whole_if_any(&table, "collision")?.unwrap_or_default())
    {
        collision.number = number;
    }
    let spans = whole_if_any(&table, "first_rof")?.zip(whole_if_any(&table, "last_rof")?);
    for (collision, span) in
        collisions.iter_mut().zip(spans.into_iter().flat_map(|(first, last)| zip(first, last)))
    {
        collision.span = Some(span.into());
    }
    Ok(Some(collisions))
}

impl Truth {
    /// The truth of a cluster file, if that has a column `particle` and a table of particles beside it.
    pub fn read(clusters: &Path, input: &Input) -> Result<Option<Truth>> {
        read_owners(clusters)?.map_or(Ok(None), |numbers| Truth::of(clusters, &numbers, input))
    }

    /// The same, with each row's particles given. They are those of `file`, or follow from them.
    pub fn of(file: &Path, numbers: &[[i64; 2]], input: &Input) -> Result<Option<Truth>> {
        let Some(mut particles) = read_particles(file)? else { return Ok(None) };
        if numbers.len() != input.rows.len() {
            return Err(Error::Input(format!("{} has changed since it was read", file.display())));
        }
        let places = places(&particles);
        let mut owners = vec![[None; 2]; numbers.len()];
        for (row, cluster) in input.clusters() {
            for (owner, number) in zip(&mut owners[row], numbers[row]).filter(|&(_, number)| number >= 0) {
                *owner = Some(*places.get(&number).ok_or_else(|| {
                    let file = file.display();
                    Error::Input(format!(
                        "{file}: particle {number}, of cluster {row}, is not in the table of particles"
                    ))
                })?);
            }
            if let Some(place) = owners[row][0] {
                let particle = &mut particles[place as usize];
                particle.layers |= 1 << cluster.layer;
                particle.rof = particle.rof.min(cluster.rof);
            }
        }
        Ok(Some(Truth { particles, owners, collisions: read_collisions(file)? }))
    }

    /// Takes the particles' layers from other clusters, given as their particles and layers.
    pub fn set_layers(&mut self, clusters: impl Iterator<Item = (i64, i64)>, layer_count: usize) {
        let places = places(&self.particles);
        self.particles.iter_mut().for_each(|particle| particle.layers = 0);
        for (number, layer) in clusters.filter(|(_, layer)| (0..layer_count as i64).contains(layer)) {
            if let Some(&place) = places.get(&number) {
                self.particles[place as usize].layers |= 1 << layer;
            }
        }
    }

    /// The place of the particle that is in all of these rows, if one is.
    pub fn sole_owner(&self, rows: impl Iterator<Item = usize> + Clone) -> Option<usize> {
        common_owner(rows.map(|row| self.owners.get(row).copied().unwrap_or_default()))
            .map(|place| place as usize)
    }
}

/// Each particle's place, by its number.
fn places(particles: &[Particle]) -> HashMap<i64, u32> {
    particles.iter().map(|particle| particle.number).zip(0..).collect()
}
