//! The tables that an evaluation reads.

use crate::error::{Error, Result};
use crate::input::set::{find_table, require_table};
use crate::output::tables::{PARAMETERS, is_whole};
use crate::table::{Kind, Table};
use itstrack_core::setup::MAX_LAYERS;
use std::collections::HashMap;
use std::path::Path;

fn open(path: &Path) -> Result<Table> {
    Table::open(path, &|name| {
        is_whole(name) || ["layer", "x", "y", "z", "particle", "px", "py"].contains(&name)
    })
}

fn wholes<const N: usize>(table: &Table, names: [&str; N]) -> Result<[Vec<i64>; N]> {
    let mut columns = table.read_named(&names, Kind::Whole)?.into_iter();
    Ok(names.map(|_| columns.next().map_or_else(Vec::new, |values| values.into_whole())))
}

fn reals<const N: usize>(table: &Table, names: [impl AsRef<str>; N]) -> Result<[Vec<f32>; N]> {
    let mut columns = table.read_named(&names, Kind::RealOrEmpty)?.into_iter();
    Ok(names.map(|_| columns.next().map_or_else(Vec::new, |values| values.into_real())))
}

fn across<const N: usize>(columns: &[Vec<f32>; N], row: usize) -> [f64; N] {
    columns.each_ref().map(|column| column[row].into())
}

pub struct Particle {
    pub pdg: i64,
    pub charge: f64,
    pub primary: bool,
    pub position: [f64; 3],
    pub momentum: [f64; 3],
    pub pt: f32,
    /// Bit `n` is set if it left a cluster on layer `n`.
    pub layers: u32,
}

pub struct Truth {
    pub particles: Vec<Particle>,
    /// For each row of the cluster file, its particle's place in `particles`.
    pub owners: Vec<Option<u32>>,
    rof: Vec<i64>,
    layer: Vec<i64>,
}

impl Truth {
    pub fn read(clusters: &Path, folder: &Path) -> Result<Truth> {
        let clusters = open(clusters)?;
        let Some(path) = find_table(folder, "particles").filter(|_| clusters.column("particle").is_ok())
        else {
            return Err(Error::Input(format!(
                "{} has no truth: evaluate needs a column `particle` in it, and particles.parquet beside it",
                clusters.name
            )));
        };
        let table = open(&path)?;
        let [number, pdg, charge, primary] = wholes(&table, ["particle", "pdg", "charge", "primary"])?;
        let (momentum, position) = (reals(&table, ["px", "py", "pz"])?, reals(&table, ["vx", "vy", "vz"])?);
        let particle = |row: usize| Particle {
            pdg: pdg[row],
            charge: charge[row] as f64,
            primary: primary[row] != 0,
            position: across(&position, row),
            momentum: across(&momentum, row),
            pt: momentum[0][row].hypot(momentum[1][row]),
            layers: 0,
        };
        let mut particles: Vec<Particle> = (0..number.len()).map(particle).collect();
        let places: HashMap<i64, u32> = number.into_iter().zip(0..).collect();

        let [rof, layer, owner] = wholes(&clusters, ["rof", "layer", "particle"])?;
        let mut owners = vec![None; owner.len()];
        for (row, &owner) in owner.iter().enumerate().filter(|(_, owner)| **owner >= 0) {
            let fault = |problem: String| Error::Input(format!("{}: {problem}", clusters.place(row)));
            let place = *places
                .get(&owner)
                .ok_or_else(|| fault(format!("particle {owner} is not in {}", table.name)))?;
            if !(0..MAX_LAYERS as i64).contains(&layer[row]) {
                return Err(fault(format!("layer {} is out of range", layer[row])));
            }
            particles[place as usize].layers |= 1 << layer[row];
            owners[row] = Some(place);
        }
        Ok(Truth { particles, owners, rof, layer })
    }
}

/// The state at the closest approach to the beam, as far as pulls need it.
pub struct State {
    pub alpha: f64,
    pub x: f64,
    pub values: [f64; 5],
    pub variances: [f64; 5],
}

pub struct Track {
    /// Rows of the cluster file.
    pub clusters: Vec<usize>,
    /// NaN without a field, as is the charge.
    pub pt: f64,
    pub eta: f64,
    pub phi: f64,
    pub charge: f64,
    /// Another program's result may lack it.
    pub inner: Option<State>,
}

pub struct Tracks {
    pub layer_count: usize,
    pub tracks: Vec<Track>,
}

impl Tracks {
    pub fn read(result: &Path, truth: &Truth) -> Result<Tracks> {
        let table = open(&require_table(result, "tracks")?)?;
        table.column("cluster0")?;
        let names: Vec<String> = (0..MAX_LAYERS)
            .map(|layer| format!("cluster{layer}"))
            .take_while(|name| table.column(name).is_ok())
            .collect();
        let rows: Vec<Vec<i64>> =
            table.read_named(&names, Kind::Whole)?.into_iter().map(|values| values.into_whole()).collect();
        let ([rof], kinematics) = (wholes(&table, ["rof"])?, reals(&table, ["pt", "eta", "phi", "charge"])?);
        let states = match table.column("inner_alpha") {
            Ok(_) => Some((
                reals(&table, ["inner_alpha", "inner_x"])?,
                reals(&table, PARAMETERS.map(|name| format!("inner_{name}")))?,
                reals(&table, PARAMETERS.map(|name| format!("inner_cov_{name}_{name}")))?,
            )),
            Err(_) => None,
        };
        let track = |row: usize| {
            let present = || {
                (0..).zip(&rows).filter_map(|(layer, rows)| Some((layer, usize::try_from(rows[row]).ok()?)))
            };
            let fits = present().all(|(layer, cluster)| truth.layer.get(cluster) == Some(&layer));
            if !fits || !present().any(|(_, cluster)| truth.rof[cluster] == rof[row]) {
                let place = table.place(row);
                return Err(Error::Input(format!(
                    "{place}: the track's clusters are not on its layers and in its readout frame; is this the result of another input?"
                )));
            }
            let [pt, eta, phi, charge] = across(&kinematics, row);
            let inner = states.as_ref().map(|(frame, values, variances)| {
                let [alpha, x] = across(frame, row);
                State { alpha, x, values: across(values, row), variances: across(variances, row) }
            });
            Ok(Track {
                clusters: present().map(|(_, cluster)| cluster).collect(),
                pt,
                eta,
                phi,
                charge,
                inner,
            })
        };
        Ok(Tracks { layer_count: names.len(), tracks: (0..rof.len()).map(track).collect::<Result<_>>()? })
    }
}

/// A collision or a vertex.
pub struct Point {
    pub rof: i64,
    pub position: [f64; 3],
    /// A collision's charged primaries, or a vertex's variance in z; NaN if the table lacks it.
    pub detail: f64,
}

pub fn read_points(path: &Path, detail: &str) -> Result<Vec<Point>> {
    let table = open(path)?;
    let ([rof], position) = (wholes(&table, ["rof"])?, reals(&table, ["x", "y", "z"])?);
    let [details] =
        if table.column(detail).is_ok() { reals(&table, [detail])? } else { [vec![f32::NAN; rof.len()]] };
    Ok((0..rof.len())
        .map(|row| Point { rof: rof[row], position: across(&position, row), detail: details[row].into() })
        .collect())
}
