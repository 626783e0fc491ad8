//! What can be known without truth.

use super::columns::{open, reals, wholes};
use super::load::Track;
use super::statistics::{Estimate, Sample, share};
use super::tracks::MIN_CLUSTERS;
use super::{Figures, Study, figures, measured};
use crate::base::error::Result;

/// One layer's unbiased residuals, across the beam and along it.
pub struct Residuals {
    pub medians_um: [Option<Estimate>; 2],
    pub widths_um: [Option<Estimate>; 2],
    pub pull_widths: [Option<Estimate>; 2],
}

pub fn read_residuals(study: &Study) -> Result<Option<Vec<Residuals>>> {
    let Some(path) = study.artefact("residuals") else { return Ok(None) };
    let table = open(&path)?;
    let [layers] = wholes(&table, ["layer"])?;
    let (values, errors) = (reals(&table, ["rphi", "z"])?, reals(&table, ["sigma_rphi", "sigma_z"])?);
    let of_layer = |layer: i64| {
        let rows = || (0..layers.len()).filter(|&row| layers[row] == layer);
        let microns: [Sample; 2] =
            [0, 1].map(|axis| rows().map(|row| 1e4 * f64::from(values[axis][row])).collect());
        let pulls =
            |axis: usize| rows().map(|row| f64::from(values[axis][row] / errors[axis][row])).collect();
        Residuals {
            medians_um: microns.each_ref().map(Sample::centre),
            widths_um: microns.each_ref().map(Sample::width),
            pull_widths: [0, 1].map(|axis| Sample::width(&pulls(axis))),
        }
    };
    Ok(Some((0..study.layer_count() as i64).map(of_layer).collect()))
}

pub struct LayerUse {
    pub clusters: usize,
    /// The share of its clusters that are on a track.
    pub used: Option<Estimate>,
    /// The share of all tracks that have a cluster on it.
    pub tracks: Option<Estimate>,
}

/// For each row of the input, whether it is on a track.
pub fn used_rows(study: &Study) -> Vec<bool> {
    let mut used = vec![false; study.input.rows.len()];
    study.tracks.iter().flat_map(|track| &track.clusters).for_each(|&row| used[row] = true);
    used
}

pub fn by_layer(study: &Study) -> Vec<LayerUse> {
    let (used, mut flags) = (used_rows(study), vec![Vec::new(); study.layer_count()]);
    study.input.clusters().for_each(|(row, cluster)| flags[usize::from(cluster.layer)].push(used[row]));
    let layer = |(layer, flags): (usize, Vec<bool>)| LayerUse {
        clusters: flags.len(),
        used: share(flags.into_iter()),
        tracks: share(study.tracks.iter().map(|track| track.layers >> layer & 1 != 0)),
    };
    flags.into_iter().enumerate().map(layer).collect()
}

pub fn score(study: &Study) -> Figures {
    let (tracks, layers) = (&study.tracks, by_layer(study));
    let of_tracks = |value: fn(&Track) -> f64| tracks.iter().map(value).collect::<Sample>();
    let centre = |axis: usize| {
        Sample::from_iter(study.vertices.iter().flatten().map(|each| each.position[axis])).centre()
    };
    let with_length = |length| tracks.iter().filter(|track| track.clusters.len() == length).count();
    let length_row =
        |length: usize| figures([("clusters", length.into()), ("tracks", with_length(length).into())]);
    let layer_row = |(layer, each): (usize, &LayerUse)| {
        let exact = figures([("layer", layer.into()), ("clusters", each.clusters.into())]);
        measured(exact, [("used", each.used), ("tracks_with_cluster", each.tracks)])
    };
    let exact = figures([
        ("tracks", tracks.iter().filter(|track| track.clusters.len() >= MIN_CLUSTERS).count().into()),
        ("vertices", study.vertices.as_ref().map(Vec::len).into()),
        ("clusters", layers.iter().map(|layer| layer.clusters).sum::<usize>().into()),
        ("rofs", study.record["counts"]["rofs"].as_u64().into()),
        ("beam_x", study.record["beam"][0].as_f64().into()),
        ("beam_y", study.record["beam"][1].as_f64().into()),
        ("by_length", (3..=study.longest()).map(length_row).collect()),
        ("by_layer", layers.iter().enumerate().map(layer_row).collect()),
    ]);
    let mut all = measured(
        exact,
        [
            ("vertex_median_x", centre(0)),
            ("vertex_median_y", centre(1)),
            ("vertex_median_z", centre(2)),
            ("chi2_per_ndf", of_tracks(|track| track.chi2 / track.ndf).centre()),
            ("clusters_per_track", of_tracks(|track| track.clusters.len() as f64).mean()),
        ],
    );
    let residual_row = |(layer, each): (usize, &Residuals)| {
        let ([rphi, z], [rphi_pull, z_pull]) = (each.widths_um, each.pull_widths);
        let widths = [("rphi_um", rphi), ("z_um", z), ("rphi_pull", rphi_pull), ("z_pull", z_pull)];
        measured(figures([("layer", layer.into())]), widths)
    };
    if let Some(residuals) = &study.residuals {
        all.insert("residual_widths".into(), residuals.iter().enumerate().map(residual_row).collect());
    }
    all
}
