//! What a simulation knows of its clusters.

use super::columns::{across, open, reals, wholes};
use super::load::Input;
use super::vertices::Point;
use crate::base::error::{Error, Result};
use crate::input::set::find_table;
use crate::table::Table;
use std::collections::HashMap;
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
    pub layers: u32,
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
    /// For each row of the cluster file, its particle's place in `particles`.
    pub owners: Vec<Option<u32>>,
    pub collisions: Option<Vec<Point>>,
}

/// The table called `stem` in the folder of a cluster file.
fn beside(clusters: &Path, stem: &str) -> Result<Option<Table>> {
    find_table(clusters.parent().unwrap_or(Path::new("")), stem).map(|path| open(&path)).transpose()
}

fn whole_if_any(table: &Table, name: &str) -> Result<Option<Vec<i64>>> {
    table.column(name).ok().map(|_| wholes(table, [name]).map(|[values]| values)).transpose()
}

/// Each row's particle. What came through a pipe cannot be read again, and so has none.
pub fn read_owners(clusters: &Path) -> Result<Option<Vec<i64>>> {
    if clusters.is_file() || clusters.is_dir() {
        whole_if_any(&open(clusters)?, "particle")
    } else {
        Ok(None)
    }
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
    Ok(Some(collisions))
}

impl Truth {
    /// The truth of a cluster file, if that has a column `particle` and a table of particles beside it.
    pub fn read(clusters: &Path, input: &Input) -> Result<Option<Truth>> {
        let Some(numbers) = read_owners(clusters)? else { return Ok(None) };
        let Some(mut particles) = read_particles(clusters)? else { return Ok(None) };
        if numbers.len() != input.rows.len() {
            return Err(Error::Input(format!("{} has changed since it was read", clusters.display())));
        }
        let places: HashMap<i64, u32> = particles.iter().map(|particle| particle.number).zip(0..).collect();
        let mut owners = vec![None; numbers.len()];
        for (row, cluster) in input.clusters().filter(|&(row, _)| numbers[row] >= 0) {
            let (file, number) = (clusters.display(), numbers[row]);
            let place = *places.get(&number).ok_or_else(|| {
                Error::Input(format!("{file}, row {row}: particle {number} is not in the table of particles"))
            })?;
            let particle = &mut particles[place as usize];
            particle.layers |= 1 << cluster.layer;
            particle.rof = particle.rof.min(cluster.rof);
            owners[row] = Some(place);
        }
        Ok(Some(Truth { particles, owners, collisions: read_collisions(clusters)? }))
    }

    /// The place of the particle that made all of these rows, if one did.
    pub fn sole_owner(&self, mut rows: impl Iterator<Item = usize>) -> Option<usize> {
        let owner = |row: usize| self.owners.get(row).copied().flatten();
        let first = owner(rows.next()?)?;
        rows.all(|row| owner(row) == Some(first)).then_some(first as usize)
    }
}
