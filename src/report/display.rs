//! The readout frames of the event display.

use crate::base::error::{Error, Result};
use crate::evaluate::fates::Fate;
use crate::evaluate::load::Track;
use crate::evaluate::trends::species_of;
use crate::evaluate::truth::{Particle, Truth};
use crate::evaluate::v0s::{MOTHERS, V0};
use crate::evaluate::vertices::{self, MIN_CHARGED, Point};
use crate::evaluate::{Study, counts};
use crate::geometry::detector::Layer;
use crate::geometry::helix::Helix;
use crate::result::labels::Label;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

/// More clusters than this make a page that browsers choke on.
const MAX_CLUSTERS: usize = 5_000_000;
/// Unless it is asked for, a readout frame with fewer tracks is shown only if no other has many more.
const FEW_TRACKS: usize = 25;

#[derive(Serialize)]
pub struct Display {
    /// Each layer's least and greatest radius and z. A cylinder's radii are the same, and so are a disc's z.
    layers: Vec<[f64; 4]>,
    has_truth: bool,
    has_v0s: bool,
    /// The first is shown first.
    frames: Vec<Frame>,
}

#[derive(Serialize)]
struct Frame {
    /// As text, since a script's numbers end at 2⁵³.
    rof: String,
    /// x, y and z of each cluster in turn (µm).
    positions: Vec<i32>,
    /// Clusters on a track come first, and this many of them.
    used: usize,
    /// How many are this readout frame's. The rest are those that its tracks have in others.
    own: usize,
    tracks: Vec<Value>,
    missed: Vec<Value>,
    v0s: Vec<Value>,
    vertices: Vec<Value>,
}

/// A number with no more digits than the display shows.
fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// The readout frames to show: those in `wanted`, or else a typical one, a quiet one, a busy one and the busiest.
fn choose(study: &Study, wanted: &[RangeInclusive<i64>]) -> Result<Vec<i64>> {
    let mut sizes: BTreeMap<i64, usize> = BTreeMap::new();
    study.input.clusters().for_each(|(_, cluster)| *sizes.entry(cluster.rof).or_default() += 1);
    let mut chosen = Vec::new();
    for range in wanted {
        let before = chosen.len();
        chosen.extend(sizes.range(range.clone()).map(|(&rof, _)| rof));
        if chosen.len() == before {
            let ends = sizes.keys().next().zip(sizes.keys().last());
            let known =
                ends.map_or("it has none".into(), |(first, last)| format!("they lie in {first} to {last}"));
            return Err(Error::Settings(format!(
                "--rofs: the input has no clusters in readout frame {}; {known}",
                range.start()
            )));
        }
    }
    if wanted.is_empty() {
        let mut tracks: BTreeMap<i64, usize> = BTreeMap::new();
        study.tracks.iter().for_each(|track| *tracks.entry(track.rof).or_default() += 1);
        let least = tracks.values().max().map_or(0, |most| FEW_TRACKS.min(most / 2));
        let mut ranked: Vec<i64> = tracks.keys().copied().filter(|rof| tracks[rof] >= least).collect();
        ranked.sort_by_key(|rof| tracks[rof]);
        chosen.extend([2, 1, 3].iter().filter_map(|quarters| ranked.get(ranked.len() * quarters / 4)));
        // On real data the one with the most clusters may be a burst of noise.
        chosen.extend(ranked.last().or_else(|| sizes.keys().max_by_key(|rof| sizes[rof])));
    }
    chosen.retain({
        let mut seen = std::collections::HashSet::new();
        move |&rof| seen.insert(rof)
    });
    let clusters: usize = chosen.iter().filter_map(|rof| sizes.get(rof)).sum();
    if clusters > MAX_CLUSTERS && !wanted.is_empty() {
        return Err(Error::Settings(format!(
            "--rofs: these readout frames have {clusters} clusters, but a page holds {MAX_CLUSTERS}; choose fewer"
        )));
    }
    Ok(chosen)
}

/// Nothing if the input has no clusters.
pub fn of(study: &Study, wanted: &[RangeInclusive<i64>]) -> Result<Option<Display>> {
    let chosen = choose(study, wanted)?;
    let mut rows: HashMap<i64, Vec<usize>> = chosen.iter().map(|&rof| (rof, Vec::new())).collect();
    for (row, cluster) in study.input.clusters() {
        rows.entry(cluster.rof).and_modify(|rows| rows.push(row));
    }
    let used = counts::used_rows(study);
    let frames: Vec<Frame> = chosen.iter().map(|rof| frame(study, *rof, &rows[rof], &used)).collect();
    let outline = |layer: &Layer| match layer.radii {
        Some([inner, outer]) => [inner, outer, layer.z, layer.z],
        None => [layer.radius, layer.radius, -layer.half_length, layer.half_length],
    };
    let layers = study.input.detector.layers().iter().map(outline).collect();
    Ok((!frames.is_empty()).then_some(Display {
        layers,
        has_truth: study.truth.is_some(),
        has_v0s: study.v0s.is_some(),
        frames,
    }))
}

fn frame(study: &Study, rof: i64, own: &[usize], used: &[bool]) -> Frame {
    let (mut rows, unused): (Vec<usize>, Vec<usize>) = own.iter().partition(|&&row| used[row]);
    let used = rows.len();
    rows.extend(unused);
    let mut places: HashMap<usize, usize> = rows.iter().copied().zip(0..).collect();
    let mut place = |row: usize| {
        *places.entry(row).or_insert_with(|| {
            rows.push(row);
            rows.len() - 1
        })
    };
    let tracks = study.tracks.iter().enumerate().filter(|(_, track)| track.rof == rof);
    let tracks = tracks
        .map(|(row, each)| track(study, row, each, each.clusters.iter().map(|&row| place(row)).collect()));
    let tracks = tracks.collect();
    let missed =
        study.truth.as_ref().map(|truth| missed(study, truth, rof, own, &places)).unwrap_or_default();
    let clusters = rows.iter().filter_map(|&row| study.input.rows[row]);
    let positions =
        clusters.flat_map(|cluster| cluster.position.map(|cm| (1e4 * cm).round() as i32)).collect();
    Frame {
        rof: rof.to_string(),
        positions,
        used,
        own: own.len(),
        tracks,
        missed,
        v0s: v0s(study, rof),
        vertices: points(study, rof),
    }
}

fn track(study: &Study, row: usize, track: &Track, clusters: Vec<usize>) -> Value {
    let (sin, cos) = track.inner.alpha.sin_cos();
    let (x, [y, z, ..]) = (track.inner.x, track.inner.values);
    let first_layer = study.input.rows[track.clusters[0]].map(|cluster| cluster.layer);
    let is_from_beam = track.vertex >= 0.0 || first_layer == Some(0);
    let start =
        (is_from_beam && x.is_finite()).then(|| [x * cos - y * sin, x * sin + y * cos, z].map(rounded));
    let bz = study.record["settings"]["bz"].as_f64().or(study.bz);
    let label = study.truth.as_ref().map(|truth| {
        let owners =
            track.clusters.iter().map(|&row| truth.owners[row].map(|owner| owner.map_or(-1, i64::from)));
        let Label { owner, own, .. } = Label::of_merged(owners);
        let particle = usize::try_from(owner).ok().map(|place| &truth.particles[place]);
        json!([
            own,
            particle.map(|each| each.number),
            particle.map(species),
            particle.map(|each| rounded(each.pt))
        ])
    });
    let fit = [track.eta, track.phi, track.charge, track.dca_xy, track.z, track.chi2, track.ndf, track.pass];
    json!({
        "row": row,
        "clusters": clusters,
        "start": start,
        "curvature": curvature(track.pt, track.charge, bz),
        "pt": rounded(track.pt),
        "fit": fit.map(rounded),
        "truth": label,
    })
}

/// The selected V0s, each with its way from its vertex.
fn v0s(study: &Study, rof: i64) -> Vec<Value> {
    let record = |(row, v0): (usize, &V0)| {
        let mother = MOTHERS.iter().find(|mother| mother.pdg == v0.pdg.abs() && v0.rof == rof)?;
        Some(json!({
            "row": row,
            "name": format!("{}{}", if v0.pdg < 0 { "anti-" } else { "" }, mother.symbol),
            "from": study.vertices.as_ref()?.get(v0.vertex)?.position.map(rounded),
            "to": v0.position.map(rounded),
            "daughters": v0.daughters,
            "pt": rounded(v0.pt),
            "mass": rounded(v0.mass),
            "score": rounded(v0.score),
        }))
    };
    study.v0s.iter().flatten().enumerate().filter_map(record).collect()
}

fn species(particle: &Particle) -> String {
    match species_of(particle).1 {
        "other" => format!("PDG {}", particle.pdg),
        name => name.into(),
    }
}

/// In 1/cm; 0 if it is not known.
fn curvature(pt: f64, charge: f64, bz: Option<f64>) -> f64 {
    let curvature = Helix::new([0.0; 3], [pt, 0.0, 0.0], charge, bz.unwrap_or(0.0)).curvature;
    if curvature.is_finite() { (curvature * 1e6).round() / 1e6 } else { 0.0 }
}

/// The particles that should have a track and have no pure one, each with the cluster on each layer that it
/// is likely to have made first.
fn missed(
    study: &Study,
    truth: &Truth,
    rof: i64,
    own: &[usize],
    places: &HashMap<usize, usize>,
) -> Vec<Value> {
    let lost = || study.fates.iter().filter(|fate| !fate.found && truth.particles[fate.particle].rof == rof);
    let mut made: HashMap<usize, Vec<usize>> = lost().map(|fate| (fate.particle, Vec::new())).collect();
    for (row, owner) in own.iter().filter_map(|&row| Some((row, truth.owners[row][0]?))) {
        made.entry(owner as usize).and_modify(|rows| rows.push(row));
    }
    let record = |fate: &Fate| {
        let particle = &truth.particles[fate.particle];
        let mut clusters: Vec<_> =
            made[&fate.particle].iter().filter_map(|&row| Some((row, study.input.rows[row]?))).collect();
        let distance = |position: [f32; 3]| {
            position
                .iter()
                .zip(particle.position)
                .map(|(&to, from)| (f64::from(to) - from).powi(2))
                .sum::<f64>()
        };
        clusters.sort_by(|(_, a), (_, b)| distance(a.position).total_cmp(&distance(b.position)));
        let mut layers = 0_u64;
        clusters.retain(|(_, cluster)| {
            let before = layers;
            layers |= 1 << cluster.layer;
            layers != before
        });
        json!({
            "particle": particle.number,
            "clusters": clusters.iter().map(|(row, _)| places[row]).collect::<Vec<_>>(),
            "start": particle.position.map(rounded),
            "curvature": curvature(particle.pt, particle.charge, study.bz),
            "pt": rounded(particle.pt),
            "direction": [rounded(particle.eta()), rounded(particle.phi())],
            "species": species(particle),
            "primary": particle.primary,
            "stage": fate.loss.map(|loss| loss.name()),
        })
    };
    lost().map(record).collect()
}

/// The vertices, and the collisions that should have one and do not.
fn points(study: &Study, rof: i64) -> Vec<Value> {
    let found = study.vertices.as_deref().unwrap_or_default();
    let collisions = study.truth.as_ref().and_then(|truth| truth.collisions.as_deref());
    let partners = collisions.map(|collisions| vertices::pair_up(collisions, found));
    let record = |point: &Point, kind: &str| json!({ "kind": kind, "row": point.number, "position": point.position.map(rounded), "size": point.size });
    let is_fake = |place: usize| partners.as_ref().is_some_and(|partners| partners[place].is_none());
    let own = found.iter().enumerate().filter(|(_, vertex)| vertex.rof == rof);
    let own = own.map(|(place, vertex)| record(vertex, if is_fake(place) { "fake" } else { "found" }));
    let outcomes = vertices::outcomes(collisions.unwrap_or_default(), found);
    let missed = outcomes
        .iter()
        .filter(|(each, vertex)| each.rof == rof && vertex.is_none() && each.size >= MIN_CHARGED);
    own.chain(missed.map(|(collision, _)| record(collision, "missed"))).collect()
}
