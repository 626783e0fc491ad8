//! A time frame as the back ends take it: grouped by readout frame, in memory of their choosing.

use crate::backend::Array;
use crate::backend::host_memory::{HostMemory, Shared, arranged_in};
use crate::backend::readout::LoadedReadout;
use crate::base::error::Result;
use crate::clusters::intervals::Coverage;
use crate::clusters::readout::ChipData;
use crate::clusters::screen::{PIECE, all_pass, rofs_are_sorted};
use crate::clusters::{Clusters, Conditions, Origin};
use crate::geometry::alignment::Alignment;
use crate::geometry::calibration::Calibration;
use crate::geometry::detector::Detector;
use itstrack_core::data::{Errors, Frame, HitList, Movement, NONE, Vertex, cluster_on};
use itstrack_output::ClusterTable;
use rayon::prelude::*;
use std::f32::consts::PI;
use std::sync::Arc;

/// Clusters made ready for a back end, by [`Tracker::load`](crate::Tracker::load). Clones share its columns.
#[derive(Clone)]
pub struct TimeFrame {
    pub(crate) info: Arc<FrameInfo>,
    pub(crate) conditions: Conditions,
    /// How the GPU failed to give it memory, if it did.
    pub(crate) fault: Option<String>,
    pub(super) columns: LoadedColumns,
    pub(super) dead_areas: Arc<[u32]>,
    pub(super) vertices: Vec<Vertex>,
    /// In place of the columns: what the clusters are to be made of or, later, what has been made of that.
    pub(super) readout: Option<LoadedReadout>,
    pub(super) made: Option<Arc<ClusterTable>>,
}

/// What the fields of [`Frame`] with these names show.
#[derive(Clone, Default)]
pub(super) struct LoadedColumns {
    pub rof_starts: Vec<u32>,
    pub layer: Shared<u8>,
    /// x, y, z and alpha.
    pub reals: [Shared<f32>; 4],
    pub errors: Shared<Errors>,
    pub coverage: Arc<Coverage>,
    pub sensors: Shared<u32>,
    pub movements: Shared<Movement>,
}

/// What turns a back end's indices back into the user's numbers.
#[derive(Clone)]
pub(crate) struct FrameInfo {
    pub detector: Detector,
    #[allow(dead_code)]
    pub calibration: Calibration,
    /// The pixels or compact clusters, if the input was such.
    pub chip_data: Option<Arc<ChipData>>,
    pub origin: Origin,
    pub clusters: usize,
    /// The clusters on each layer.
    pub layer_counts: Vec<usize>,
    /// The layer of each position in the frame, if the tracks' lists of hits do not tell it.
    pub hit_layers: Option<Vec<u8>>,
    /// The user's row of each position in the frame, unless they are the same.
    pub rows: Option<Vec<u32>>,
    pub rof_numbers: Vec<u64>,
    /// Each readout frame's least value in the columns that pass through.
    pub stamps: Vec<(&'static str, Vec<i64>)>,
    /// The size of the cluster at each position in the frame; empty if the input has none.
    pub sizes: Vec<f32>,
}

impl FrameInfo {
    /// That of clusters on these `layers`, which keep their order, with the rest as for `source`.
    pub fn new(source: &Clusters, layers: &[u8], rof_numbers: Vec<u64>) -> FrameInfo {
        FrameInfo {
            detector: source.detector.clone(),
            calibration: source.calibration.clone(),
            chip_data: source.chip_data.clone(),
            origin: source.origin.clone(),
            clusters: layers.len(),
            layer_counts: layer_counts(layers, &source.detector),
            hit_layers: source.detector.is_packed().then(|| layers.to_vec()),
            rows: None,
            rof_numbers,
            stamps: Vec::new(),
            sizes: Vec::new(),
        }
    }

    pub fn has_pixels(&self) -> bool {
        self.chip_data.as_ref().is_some_and(|data| data.are_pixels())
    }

    /// The position of the cluster that some hits have on `layer`, or `NONE`.
    pub fn cluster_on(&self, hits: &HitList, layer: u32) -> u32 {
        let Some(layers) = &self.hit_layers else { return cluster_on(*hits, layer) };
        let is_there = |&position: &u32| u32::from(layers[position as usize]) == layer;
        hits.as_slice().iter().copied().find(is_there).unwrap_or(NONE)
    }

    pub fn row(&self, position: u32) -> u32 {
        self.rows.as_ref().map_or(position, |rows| rows[position as usize])
    }
}

impl TimeFrame {
    pub(crate) fn fill(clusters: &Clusters, memory: &HostMemory) -> Result<TimeFrame> {
        let columns = &clusters.columns;
        let order = (!rofs_are_sorted(&columns.rof)).then(|| {
            let mut keyed: Vec<(i64, u32)> = columns.rof.iter().copied().zip(0..).collect();
            keyed.par_sort_unstable();
            keyed.into_iter().map(|(_, index)| index).collect::<Vec<u32>>()
        });
        let order = order.as_deref();

        let (rof_numbers, rof_starts) = match &clusters.chip_data {
            Some(data) => (data.rof_numbers.clone(), vec![0; data.starts.len()]),
            None => groups(&arranged(&columns.rof, order)),
        };
        let least = |values: &[i64]| -> Vec<i64> {
            let values = arranged(values, order);
            let of_rof = |ends: &[u32]| values[ends[0] as usize..ends[1] as usize].iter().copied().min();
            rof_starts.windows(2).filter_map(of_rof).collect()
        };
        let coverage = match columns.time_from.is_empty() {
            true => Coverage::default(),
            false => {
                Coverage::new(&least(&columns.time_from), &rof_starts, &arranged(&columns.time_to, order))
            }
        };
        let has_intervals =
            !clusters.chip_data.as_ref().map_or(&coverage, |data| &data.coverage).overlaps.is_empty();
        let in_frame = |&(number, vertex): &(u64, Vertex)| {
            Some(Vertex { rof: rof_numbers.binary_search(&number).ok()? as u32, ..vertex })
        };
        let vertices: Vec<Vertex> = clusters.vertices.iter().filter_map(in_frame).collect();
        let mut origin = clusters.origin.clone();
        let (given, spare) = (clusters.vertices.len(), clusters.vertices.len() - vertices.len());
        origin.warnings.extend((spare > 0).then(|| {
            format!("{spare} of the {given} given vertices are in readout frames with no clusters")
        }));
        let info = FrameInfo {
            origin,
            hit_layers: clusters.detector.is_packed().then(|| arranged(&columns.layer, order).into_owned()),
            rows: clusters
                .rows
                .as_ref()
                .map(|rows| arranged(rows, order).into_owned())
                .or(order.map(<[u32]>::to_vec)),
            stamps: match &clusters.chip_data {
                Some(data) => data.stamps.clone(),
                None => clusters.stamps.iter().map(|(name, values)| (*name, least(values))).collect(),
            },
            sizes: arranged(&columns.size, order).into_owned(),
            ..FrameInfo::new(clusters, &columns.layer, rof_numbers)
        };

        let real = |values: &[f32]| arranged_in(memory, values, order);
        // A readout's chips are put where they really are, so its clusters need no moving.
        let alignment = clusters.calibration.alignment.as_ref().filter(|_| clusters.chip_data.is_none());
        Ok(TimeFrame {
            info: Arc::new(info),
            conditions: Conditions { has_intervals, ..clusters.conditions },
            fault: None,
            columns: LoadedColumns {
                rof_starts,
                layer: arranged_in(memory, &columns.layer, order)?,
                reals: [
                    real(&columns.x)?,
                    real(&columns.y)?,
                    real(&columns.z)?,
                    unwound(real(&columns.alpha)?, memory)?,
                ],
                errors: arranged_in(memory, &own_errors(clusters), order)?,
                coverage: Arc::new(coverage),
                sensors: arranged_in(memory, &clusters.sensors, order)?,
                movements: memory.copy_of(alignment.map_or(&[], Alignment::movements))?,
            },
            dead_areas: super::dead_map::of_chips(&clusters.detector, &clusters.calibration).into(),
            vertices,
            readout: LoadedReadout::of(clusters, memory)?,
            made: None,
        })
    }

    /// Takes another alignment, of the same sensors as the one that it was loaded with.
    pub(crate) fn realign(&mut self, alignment: &Alignment) {
        self.columns.movements = Arc::new(Array::new(alignment.movements().to_vec()));
    }

    /// The same frame, with the clusters that have been made of its readout in place of that.
    pub(crate) fn with_clusters(&self, table: Arc<ClusterTable>) -> TimeFrame {
        // A compact cluster keeps its row in the input, while a cluster of pixels has none but its own.
        let compact = self.info.chip_data.as_ref().filter(|data| !data.are_pixels());
        let info = FrameInfo {
            clusters: table.x.len(),
            layer_counts: layer_counts(&table.layer, &self.info.detector),
            rows: compact.map(|data| table.sources.par_iter().map(|source| data.row(source.first)).collect()),
            ..FrameInfo::clone(&self.info)
        };
        TimeFrame {
            info: Arc::new(info),
            made: Some(table),
            fault: None,
            columns: LoadedColumns::default(),
            readout: None,
            ..self.clone()
        }
    }

    /// The number of its clusters, or of the pixels or compact clusters that they are still to be made of.
    pub fn cluster_count(&self) -> usize {
        self.readout.as_ref().map_or(self.info.clusters, |readout| readout.data.len())
    }

    pub(crate) fn view(&self) -> Frame<'_> {
        let LoadedColumns {
            rof_starts,
            layer,
            reals: [x, y, z, alpha],
            errors,
            coverage,
            sensors,
            movements,
        } = &self.columns;
        let frame = Frame {
            rof_numbers: &self.info.rof_numbers,
            rof_starts,
            layer,
            x,
            y,
            z,
            alpha,
            errors,
            last_rof: &coverage.last_rof,
            overlaps: &self.info.chip_data.as_ref().map_or(&**coverage, |data| &data.coverage).overlaps,
            dead_areas: &self.dead_areas,
            field: &self.info.detector.field().points,
            sensors,
            movements,
            vertices: &self.vertices,
            truncations: &[],
            readout: self.readout.as_ref().map(LoadedReadout::view),
        };
        self.made.as_ref().map_or(frame, |table| table.frame(frame))
    }
}

impl std::fmt::Debug for TimeFrame {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("TimeFrame").field("clusters", &self.cluster_count()).finish_non_exhaustive()
    }
}

/// The distinct numbers in `sorted`, and where each starts, and then the length.
fn groups(sorted: &[i64]) -> (Vec<u64>, Vec<u32>) {
    let (mut numbers, mut starts, mut end) = (Vec::new(), vec![0], 0);
    while let Some(&number) = sorted.get(end) {
        end += sorted[end..].partition_point(|&other| other == number);
        numbers.push(number as u64);
        starts.push(end as u32);
    }
    (numbers, starts)
}

/// Counted layer by layer, since that is vectorised.
fn layer_counts(layers: &[u8], detector: &Detector) -> Vec<usize> {
    let count = |layer: usize| {
        let pieces = layers.chunks(u8::MAX.into());
        pieces
            .map(|piece| usize::from(piece.iter().map(|&own| u8::from(own == layer as u8)).sum::<u8>()))
            .sum()
    };
    (0..detector.layer_count()).into_par_iter().map(count).collect()
}

/// Each cluster's errors, its layer's where it has none of its own; nothing if no cluster has.
fn own_errors(clusters: &Clusters) -> Vec<Errors> {
    let columns = &clusters.columns;
    let errors = |row: usize| {
        let [rphi, z] = clusters.detector.layers()[usize::from(columns.layer[row])].resolution;
        let own = |errors: &[f32], usual: f64| errors.get(row).copied().unwrap_or(usual as f32);
        Errors { rphi: own(&columns.sigma_rphi, rphi), z: own(&columns.sigma_z, z) }
    };
    (0..columns.sigma_rphi.len().max(columns.sigma_z.len()))
        .into_par_iter()
        .with_min_len(PIECE)
        .map(errors)
        .collect()
}

/// A column in this order; an optional one that is absent stays empty.
fn arranged<'a, T: Copy>(values: &'a [T], order: Option<&[u32]>) -> std::borrow::Cow<'a, [T]> {
    order
        .filter(|_| !values.is_empty())
        .map_or(values.into(), |order| order.iter().map(|&index| values[index as usize]).collect())
}

/// The same angles, from -π to π.
pub(super) fn unwound(alpha: Shared<f32>, memory: &HostMemory) -> Result<Shared<f32>> {
    if all_pass(&alpha, |angle| angle.abs() <= PI) {
        return Ok(alpha);
    }
    let mut own = memory.take(alpha.len())?;
    own.par_iter_mut().zip(&**alpha).with_min_len(PIECE).for_each(|(own, &angle)| {
        *own = if angle.abs() > PI { angle.sin().atan2(angle.cos()) } else { angle }
    });
    Ok(Arc::new(own))
}
