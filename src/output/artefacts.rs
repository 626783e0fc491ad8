//! The columns of the artefacts' tables. `docs/files.md` explains each.

use super::tables::Builder;
use crate::result::Reconstruction;
use crate::result::artefacts::{Artefacts, Item, Place};
use arrow_array::RecordBatch;
use itstrack_core::data::MAX_HITS;

const PAIR: [&str; 2] = ["cluster_outer", "cluster_inner"];

/// The table of this name, which is one of [`crate::result::artefacts::TABLES`].
pub fn table(result: &Reconstruction, all: &Artefacts, name: &str) -> RecordBatch {
    let (layers, is_packed) =
        (0..result.info.detector.layer_count().min(MAX_HITS), result.info.detector.is_packed());
    let by_layer: Vec<String> = layers
        .map(|layer| if is_packed { format!("cluster_at{layer}") } else { format!("cluster{layer}") })
        .collect();
    let by_layer: Vec<&str> = by_layer.iter().map(String::as_str).collect();
    let routed = ["pass", "seeding", "layer"];
    match name {
        "line_tracklets" => items(result, &all.line_tracklets, &["layer"], &PAIR, ["phi", "tan_lambda"]),
        "lines" => items(
            result,
            &all.lines,
            &[],
            &["cluster0", "cluster1", "cluster2"],
            ["phi", "tan_lambda", "dca_xy", "z"],
        ),
        "seed_vertices" => {
            let mut table = columns(result, &all.seed_vertices, |item| item, &[], &[], ["x", "y", "z"]);
            table.collision_columns(result.truth.as_ref().and_then(|truth| truth.seed_vertices.as_deref()));
            table.finish(|_| false)
        }
        "tracklets" => items(
            result,
            &all.tracklets,
            &routed,
            &PAIR,
            ["phi", "tan_lambda", "vertex_z", "curvature", "odds"],
        ),
        "cells" => items(
            result,
            &all.cells,
            &["pass", "seeding", "layer", "level", "ends_road"],
            &["cluster_outer", "cluster_middle", "cluster_inner"],
            ["vertex_z", "curvature", "odds"],
        ),
        "roads" => items(result, &all.roads, &routed, &by_layer, ["score"]),
        "candidates" => items(result, &all.candidates, &routed, &by_layer, ["score"]),
        _ => residuals(result, all),
    }
}

fn residuals(result: &Reconstruction, all: &Artefacts) -> RecordBatch {
    let values = ["rphi", "z", "sigma_rphi", "sigma_z"];
    let mut table = columns(result, &all.residuals, |(_, item)| item, &["layer"], &["cluster"], values);
    table.column("track", |&(track, _)| track as i32);
    let tracks = &result.output.tracks;
    table.particle_columns(result, |&(track, _), truth| truth.of(tracks[track as usize].hits.as_slice()));
    table.finish(|_| false)
}

fn items<const C: usize, const V: usize>(
    result: &Reconstruction,
    items: &[Item<C, V>],
    places: &[&'static str],
    clusters: &[&str],
    values: [&str; V],
) -> RecordBatch {
    let mut table = columns(result, items, |item| item, places, clusters, values);
    table.particle_columns(result, |item, truth| truth.of(&item.clusters));
    table.finish(|_| false)
}

fn columns<'a, R: Sync, const C: usize, const V: usize>(
    result: &'a Reconstruction,
    records: &'a [R],
    item: fn(&R) -> &Item<C, V>,
    places: &[&'static str],
    clusters: &[&str],
    values: [&str; V],
) -> Builder<'a, R> {
    let info = &*result.info;
    let mut table = Builder::new(records);
    table.column("rof", move |record| info.rof_numbers[item(record).place.rof as usize] as i64);
    for &name in places {
        let field: fn(Place) -> u8 = match name {
            "pass" => |place| place.pass,
            "seeding" => |place| place.seeding,
            "layer" => |place| place.layer,
            "level" => |place| place.level,
            _ => {
                table.column(name, move |record| item(record).place.ends_road);
                continue;
            }
        };
        table.column(name, move |record| field(item(record).place));
    }
    for (index, &name) in clusters.iter().enumerate() {
        table.cluster_column(name, info, move |record| item(record).clusters[index]);
    }
    for (index, name) in values.into_iter().enumerate() {
        table.column(name, move |record| Some(item(record).values[index]).filter(|value| !value.is_nan()));
    }
    table
}
