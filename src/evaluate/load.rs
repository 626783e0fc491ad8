//! An input's clusters, and the tracks that name them.

use super::columns::{across, optional, reals, wholes};
use crate::base::error::{Error, Result};
use crate::clusters::Clusters;
use crate::geometry::calibration::Calibration;
use crate::geometry::detector::Detector;
use crate::output::tables::PARAMETERS;
use crate::settings::layer_order;
use crate::table::{Kind, Table, Values};

#[derive(Clone, Copy)]
pub struct Cluster {
    pub rof: i64,
    pub layer: u8,
    pub position: [f32; 3],
}

pub struct Input {
    pub detector: Detector,
    pub calibration: Calibration,
    /// By data row of the file; none for one that is skipped.
    pub rows: Vec<Option<Cluster>>,
}

impl Input {
    pub fn new(clusters: &Clusters) -> Input {
        let columns = &clusters.columns;
        let mut rows = vec![None; clusters.len() + clusters.origin.skipped_rows];
        for index in 0..clusters.len() {
            let position = [columns.x[index], columns.y[index], columns.z[index]];
            rows[clusters.rows.as_ref().map_or(index, |rows| rows[index] as usize)] =
                Some(Cluster { rof: columns.rof[index], layer: columns.layer[index], position });
        }
        Input { detector: clusters.detector.clone(), calibration: clusters.calibration.clone(), rows }
    }

    /// Each cluster, with its row.
    pub fn clusters(&self) -> impl Iterator<Item = (usize, &Cluster)> {
        self.rows.iter().enumerate().filter_map(|(row, cluster)| Some((row, cluster.as_ref()?)))
    }
}

/// The state at the closest approach to the beam, as far as pulls need it.
pub struct State {
    pub alpha: f64,
    pub x: f64,
    pub values: [f64; 5],
    pub variances: [f64; 5],
}

/// What a result does not state is NaN, as are pT and the charge without a field.
pub struct Track {
    pub rof: i64,
    /// Rows of the cluster file, from the inside out.
    pub clusters: Vec<usize>,
    /// Bit `n` is set if it has one on layer `n`.
    pub layers: u64,
    pub pt: f64,
    pub eta: f64,
    pub phi: f64,
    pub charge: f64,
    pub dca_xy: f64,
    pub z: f64,
    pub chi2: f64,
    pub ndf: f64,
    pub pass: f64,
    pub vertex: f64,
    pub inner: State,
}

pub fn read_tracks(table: &Table, input: &Input) -> Result<Vec<Track>> {
    let names: Vec<String> =
        (0..input.detector.layer_count()).map(|layer| format!("cluster{layer}")).collect();
    let rows: Vec<Vec<i64>> =
        table.read_named(&names, Kind::Whole)?.into_iter().map(Values::into_whole).collect();
    let ([rof], kinematics) = (wholes(table, ["rof"])?, reals(table, ["pt", "eta", "phi", "charge"])?);
    let details =
        optional(table, ["dca_xy", "z", "chi2", "ndf", "pass", "vertex", "inner_alpha", "inner_x"])?;
    let values = optional(table, PARAMETERS.map(|name| format!("inner_{name}")))?;
    let variances = optional(table, PARAMETERS.map(|name| format!("inner_cov_{name}_{name}")))?;
    let order = layer_order(&input.detector);
    let track = |row: usize| {
        let present =
            || (0..).zip(&rows).filter_map(|(layer, rows)| Some((layer, usize::try_from(rows[row]).ok()?)));
        let cluster = |row: usize| input.rows.get(row).copied().flatten();
        let fits = present().all(|(layer, at)| cluster(at).is_some_and(|cluster| cluster.layer == layer));
        // All hits of a collision at the end of a readout frame may be seen only in the next.
        let is_in_time = |cluster: Cluster| [cluster.rof, cluster.rof - 1].contains(&rof[row]);
        if !fits || !present().filter_map(|(_, at)| cluster(at)).any(is_in_time) {
            let place = table.place(row);
            return Err(Error::Input(format!(
                "{place}: the track's clusters are not on its layers and in its readout frame; is this the result of another input?"
            )));
        }
        let [pt, eta, phi, charge] = across(&kinematics, row);
        let [dca_xy, z, chi2, ndf, pass, vertex, alpha, x] = across(&details, row);
        let inner = State { alpha, x, values: across(&values, row), variances: across(&variances, row) };
        let clusters = order.iter().filter_map(|&layer| usize::try_from(rows[layer][row]).ok()).collect();
        let layers = present().fold(0, |layers, (layer, _)| layers | 1 << layer);
        Ok(Track {
            rof: rof[row],
            clusters,
            layers,
            pt,
            eta,
            phi,
            charge,
            dca_xy,
            z,
            chi2,
            ndf,
            pass,
            vertex,
            inner,
        })
    };
    (0..rof.len()).map(track).collect()
}
