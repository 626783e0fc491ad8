//! A stored result, read back into the numbering of its time frame.

use super::Found;
use crate::backend::frame::TimeFrame;
use crate::base::error::{Error, Result};
use crate::evaluate::columns::{open, reals, wholes};
use crate::input::set::require_table;
use crate::output::run;
use crate::settings::Settings;
use crate::table::{Kind, Table, Values};
use bytemuck::Zeroable;
use itstrack_core::data::{
    MAX_HITS, MAX_TRAIL_HITS, NONE, Parameters, Track, Trail, Vertex, no_hits, no_trail, trail_with, with_hit,
};
use serde::Deserialize;
use std::path::Path;

/// A result's folder, with its record.
pub struct Stored<'a> {
    folder: &'a Path,
    record: serde_json::Value,
    pub settings: Settings,
}

fn fault_in(folder: &Path, problem: String) -> Error {
    Error::Input(format!("{}: {problem}", folder.join("run.json").display()))
}

impl<'a> Stored<'a> {
    pub fn open(folder: &'a Path) -> Result<Self> {
        let missing = || fault_in(folder, "it is missing, and a refit needs its settings".into());
        let record = run::read(folder)?.ok_or_else(missing)?;
        let settings = Settings::deserialize(&record["settings"])
            .map_err(|error| fault_in(folder, error.to_string()))?;
        Ok(Stored { folder, record, settings })
    }

    pub(super) fn read(&self, frame: &TimeFrame) -> Result<Found> {
        let Stored { folder, record, settings } = self;
        let fault = |problem| fault_in(folder, problem);
        if settings.slim_tracks {
            return Err(fault(
                "it was made with slim_tracks, and a refit needs the tracks' covariances".into(),
            ));
        }
        let tracks = open(&require_table(folder, "tracks")?)?;
        let beam: [f32; 2] =
            Deserialize::deserialize(&record["beam"]).map_err(|error| fault(format!("beam: {error}")))?;
        let ours = &frame.info.detector;
        if let Some(theirs) = run::detector(record).transpose().map_err(fault)?
            && (theirs.layers() != ours.layers()
                || theirs.description().pipe != ours.description().pipe
                || theirs.field() != ours.field())
        {
            return Err(fault(format!(
                "its detector or field is not that of {}, which the clusters were read with",
                ours.name()
            )));
        }
        // Clusters that were never a file have no checksums.
        let (then, now) = (&record["made_from"], &frame.info.origin.made_from);
        let differs = |key: &&str| then.is_object() && now.is_object() && then[key] != now[key];
        let warnings = ["clusters", "chips", "alignment"].into_iter().filter(differs).map(|key| {
        format!("the file of the {key} is not the one that the result was made from, so the mass is not all that changes")
    });

        let vertices = read_vertices(&open(&require_table(folder, "vertices")?)?, frame)?;
        let passes = settings.passes.as_ref().map_or(0, Vec::len);
        let positions = positions_of_rows(frame);
        let tracks = read_tracks(&tracks, frame, &positions, passes, vertices.len())?;
        let trails = match settings.hits {
            true => read_trails(&open(&require_table(folder, "hits")?)?, frame, &positions, &tracks)?,
            false => Vec::new(),
        };
        Ok(Found { beam, tracks, trails, vertices, warnings: warnings.collect() })
    }
}

fn foreign(table: &Table, row: usize, problem: &str) -> Error {
    Error::Input(format!("{}: {problem}; is this the result of another input?", table.place(row)))
}

/// Each row's readout frame, as a place in the frame's list.
fn read_rofs(table: &Table, frame: &TimeFrame) -> Result<Vec<u32>> {
    let [numbers] = wholes(table, ["rof"])?;
    let place = |(row, number): (usize, i64)| {
        let place = frame.info.rof_numbers.binary_search(&(number as u64));
        place.map(|place| place as u32).map_err(|_| foreign(table, row, "its readout frame has no clusters"))
    };
    numbers.into_iter().enumerate().map(place).collect()
}

fn read_vertices(table: &Table, frame: &TimeFrame) -> Result<Vec<Vertex>> {
    let [x, y, z, chi2] = reals(table, ["x", "y", "z", "chi2"])?;
    let covariance =
        reals(table, ["x_x", "x_y", "y_y", "x_z", "y_z", "z_z"].map(|pair| format!("cov_{pair}")))?;
    let [contributors] = wholes(table, ["contributors"])?;
    let vertex = |(row, rof): (usize, u32)| Vertex {
        rof,
        x: x[row],
        y: y[row],
        z: z[row],
        covariance: covariance.each_ref().map(|column| column[row]),
        contributors: contributors[row] as u32,
        chi2: chi2[row],
    };
    Ok(read_rofs(table, frame)?.into_iter().enumerate().map(vertex).collect())
}

/// The position in the frame's columns of each row of the input, or `NONE`.
fn positions_of_rows(frame: &TimeFrame) -> Vec<u32> {
    let info = &frame.info;
    let last_row = (0..info.clusters as u32).map(|position| info.row(position)).max();
    let mut positions = vec![NONE; last_row.map_or(0, |row| row as usize + 1)];
    (0..info.clusters as u32).for_each(|position| positions[info.row(position) as usize] = position);
    positions
}

fn read_trails(table: &Table, frame: &TimeFrame, positions: &[u32], tracks: &[Track]) -> Result<Vec<Trail>> {
    let ([owners, clusters], layers) = (wholes(table, ["track", "cluster"])?, frame.view().layer);
    let mut trails = vec![no_trail(); tracks.len()];
    for (row, (owner, cluster)) in owners.into_iter().zip(clusters).enumerate() {
        let trail = trails.get_mut(owner as usize).filter(|trail| (trail.count as usize) < MAX_TRAIL_HITS);
        let position = positions.get(cluster as usize).filter(|&&position| position != NONE);
        let Some((trail, &position)) = trail.zip(position) else {
            return Err(foreign(table, row, "there is no such track or cluster, or the track has too many"));
        };
        let before = trail.as_slice().last().map(|&last| layers[last as usize]);
        *trail = trail_with(*trail, position, before != Some(layers[position as usize]));
    }
    let agrees = |(trail, track): (&Trail, &Track)| {
        let runs = trail.as_slice().chunk_by(|&a, &b| layers[a as usize] == layers[b as usize]);
        let own = track.hits.as_slice();
        runs.clone().count().min(MAX_HITS) == own.len() && runs.zip(own).all(|(run, own)| run.contains(own))
    };
    match trails.iter().zip(tracks).position(|pair| !agrees(pair)) {
        Some(track) => Err(Error::Input(format!(
            "the table of hits does not list the clusters of track {track} in their order along it"
        ))),
        None => Ok(trails),
    }
}

fn read_tracks(
    table: &Table,
    frame: &TimeFrame,
    positions: &[u32],
    passes: usize,
    vertices: usize,
) -> Result<Vec<Track>> {
    let (info, columns) = (&frame.info, frame.view());
    let names: Vec<String> =
        (0..info.detector.layer_count()).map(|layer| format!("cluster{layer}")).collect();
    let rows: Vec<Vec<i64>> =
        table.read_named(&names, Kind::Whole)?.into_iter().map(Values::into_whole).collect();
    let [pass, vertex, spans_rofs] = wholes(table, ["pass", "vertex", "spans_rofs"])?;
    let [variance] = reals(table, ["inner_cov_y_y"])?;
    let order = crate::settings::layer_order(&info.detector);
    let track = |(row, rof): (usize, u32)| {
        let mut hits = no_hits();
        for (slot, &layer) in order.iter().filter(|&&layer| rows[layer][row] >= 0).enumerate() {
            let position = positions.get(rows[layer][row] as usize).copied().unwrap_or(NONE);
            if columns.layer.get(position as usize) != Some(&(layer as u8)) || slot >= MAX_HITS {
                return Err(foreign(table, row, "the track's clusters are not on its layers"));
            }
            hits = with_hit(hits, if info.detector.is_packed() { slot } else { layer } as u32, position);
        }
        if hits.as_slice().len() < 3
            || !(0..passes as i64).contains(&pass[row])
            || vertex[row] >= vertices as i64
        {
            let problem = "the track has under three clusters, or a pass or vertex that the result lacks";
            return Err(Error::Input(format!("{}: {problem}", table.place(row))));
        }
        let vertex = u32::try_from(vertex[row]).unwrap_or(NONE);
        let mut inner = Parameters::zeroed();
        inner.covariance[0] = variance[row];
        Ok(Track {
            inner,
            rof,
            hits,
            pass: pass[row] as u32,
            vertex,
            spans_rofs: (spans_rofs[row] != 0).into(),
            ..Track::zeroed()
        })
    };
    read_rofs(table, frame)?.into_iter().enumerate().map(track).collect()
}
