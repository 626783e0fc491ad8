//! A time frame as the back ends take it: grouped by readout frame, in memory of their choosing.

use crate::backend::readout::LoadedReadout;
use crate::backend::{Array, Engine};
use crate::base::error::Result;
use crate::clusters::intervals::Coverage;
use crate::clusters::readout::ChipData;
use crate::clusters::{Clusters, Conditions, Origin};
use crate::geometry::alignment::Alignment;
use crate::geometry::calibration::Calibration;
use crate::geometry::detector::Detector;
use bytemuck::cast_slice;
use itstrack_core::data::{Errors, Frame, Vertex};
use itstrack_output::ClusterTable;
use rayon::prelude::*;
use std::f32::consts::PI;
use std::sync::Arc;

/// The rows of a column that one thread takes at a time.
const PIECE: usize = 1 << 16;

/// Clusters made ready for a back end, by [`Tracker::load`](crate::Tracker::load).
pub struct TimeFrame {
    pub(crate) info: Arc<FrameInfo>,
    pub(crate) conditions: Conditions,
    /// How the GPU failed to give it memory, if it did.
    pub(crate) fault: Option<String>,
    rof_starts: Vec<u32>,
    layer: Array<u8>,
    /// x, y, z and alpha.
    reals: [Array<f32>; 4],
    errors: Vec<Errors>,
    coverage: Coverage,
    dead_areas: Vec<u32>,
    /// Those of [`Frame`], as words, since only reals and bytes come in pinned memory.
    sensors: Array<f32>,
    movements: Array<f32>,
    vertices: Vec<Vertex>,
    /// In place of the columns: what the clusters are to be made of or, later, what has been made of that.
    readout: Option<LoadedReadout>,
    made: Option<Arc<ClusterTable>>,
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
    /// The user's row of each position in the frame, unless they are the same.
    rows: Option<Vec<u32>>,
    pub rof_numbers: Vec<u64>,
    /// Each readout frame's least value in the columns that pass through.
    pub stamps: Vec<(&'static str, Vec<i64>)>,
}

impl FrameInfo {
    pub fn has_pixels(&self) -> bool {
        self.chip_data.as_ref().is_some_and(|data| data.are_pixels())
    }

    pub fn row(&self, position: u32) -> u32 {
        self.rows.as_ref().map_or(position, |rows| rows[position as usize])
    }
}

impl TimeFrame {
    pub(crate) fn fill(clusters: &Clusters, engine: &dyn Engine) -> Result<TimeFrame> {
        let columns = &clusters.columns;
        let is_grouped = (0..columns.rof.len()).into_par_iter().step_by(PIECE).all(|start| {
            columns.rof[start.saturating_sub(1)..columns.rof.len().min(start + PIECE)].is_sorted()
        });
        let order = (!is_grouped).then(|| {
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
            detector: clusters.detector.clone(),
            calibration: clusters.calibration.clone(),
            chip_data: clusters.chip_data.clone(),
            origin,
            clusters: columns.x.len(),
            layer_counts: layer_counts(&columns.layer, &clusters.detector),
            rows: clusters
                .rows
                .as_ref()
                .map(|rows| arranged(rows, order).into_owned())
                .or(order.map(<[u32]>::to_vec)),
            rof_numbers,
            stamps: match &clusters.chip_data {
                Some(data) => data.stamps.clone(),
                None => clusters.stamps.iter().map(|(name, values)| (*name, least(values))).collect(),
            },
        };

        let real = |values: &[f32]| Ok(arranged_into(engine.allocate_reals(values.len())?, values, order));
        let real: &dyn Fn(&[f32]) -> Result<Array<f32>> = &real;
        let mut alpha = real(&columns.alpha)?;
        let is_beyond = |angle: &f32| angle.abs() > PI;
        // The first look has no branch, so it is vectorised.
        let wound = alpha
            .par_chunks_mut(PIECE)
            .filter(|angles| angles.iter().fold(false, |any, angle| any | is_beyond(angle)));
        wound
            .flatten_iter()
            .filter(|angle| is_beyond(angle))
            .for_each(|angle| *angle = angle.sin().atan2(angle.cos()));
        // A readout's chips are put where they really are, so its clusters need no moving.
        let alignment = clusters.calibration.alignment.as_ref().filter(|_| clusters.chip_data.is_none());
        let movements = cast_slice(alignment.map_or(&[][..], Alignment::movements));
        Ok(TimeFrame {
            info: Arc::new(info),
            conditions: Conditions { has_intervals: !coverage.overlaps.is_empty(), ..clusters.conditions },
            coverage,
            fault: None,
            dead_areas: super::dead_map::of_chips(&clusters.detector, &clusters.calibration),
            rof_starts,
            layer: arranged_into(engine.allocate_bytes(columns.layer.len())?, &columns.layer, order),
            reals: [real(&columns.x)?, real(&columns.y)?, real(&columns.z)?, alpha],
            errors: arranged(&own_errors(clusters), order).into_owned(),
            sensors: real(cast_slice(&clusters.sensors))?,
            movements: arranged_into(engine.allocate_reals(movements.len())?, movements, None),
            vertices,
            readout: LoadedReadout::of(clusters, |words| engine.allocate_words(words))?,
            made: None,
        })
    }

    /// Takes another alignment, of the same sensors as the one that it was loaded with.
    pub(crate) fn realign(&mut self, alignment: &Alignment) {
        self.movements.copy_from_slice(cast_slice(alignment.movements()));
    }

    /// The same frame, with the clusters that have been made of its readout in place of that.
    pub(crate) fn with_clusters(&self, table: Arc<ClusterTable>) -> TimeFrame {
        // A compact cluster keeps its row in the input, while a cluster of pixels has none but its own.
        let compact = self.info.chip_data.as_ref().filter(|data| !data.are_pixels());
        let info = FrameInfo {
            clusters: table.x.len(),
            layer_counts: layer_counts(&table.layer, &self.info.detector),
            rows: compact.map(|data| table.sources.iter().map(|source| data.row(source.first)).collect()),
            ..FrameInfo::clone(&self.info)
        };
        TimeFrame {
            info: Arc::new(info),
            conditions: self.conditions,
            dead_areas: self.dead_areas.clone(),
            vertices: self.vertices.clone(),
            made: Some(table),
            coverage: Coverage::default(),
            fault: None,
            rof_starts: Vec::new(),
            layer: Array::default(),
            reals: Default::default(),
            errors: Vec::new(),
            sensors: Array::default(),
            movements: Array::default(),
            readout: None,
        }
    }

    /// The number of its clusters, or of the pixels or compact clusters that they are still to be made of.
    pub fn cluster_count(&self) -> usize {
        self.readout.as_ref().map_or(self.info.clusters, |readout| readout.data.len())
    }

    pub(crate) fn view(&self) -> Frame<'_> {
        let [x, y, z, alpha] = &self.reals;
        let frame = Frame {
            rof_numbers: &self.info.rof_numbers,
            rof_starts: &self.rof_starts,
            layer: &self.layer,
            x,
            y,
            z,
            alpha,
            errors: &self.errors,
            last_rof: &self.coverage.last_rof,
            overlaps: &self.coverage.overlaps,
            dead_areas: &self.dead_areas,
            sensors: cast_slice(&self.sensors),
            movements: cast_slice(&self.movements),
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
    (0..columns.sigma_rphi.len().max(columns.sigma_z.len())).map(errors).collect()
}

/// A column in this order; an optional one that is absent stays empty.
fn arranged<'a, T: Copy>(values: &'a [T], order: Option<&[u32]>) -> std::borrow::Cow<'a, [T]> {
    order
        .filter(|_| !values.is_empty())
        .map_or(values.into(), |order| order.iter().map(|&index| values[index as usize]).collect())
}

fn arranged_into<T: Copy + Send + Sync>(
    mut buffer: Array<T>,
    values: &[T],
    order: Option<&[u32]>,
) -> Array<T> {
    buffer.par_chunks_mut(PIECE).enumerate().for_each(|(nth, piece)| match order {
        None => piece.copy_from_slice(&values[nth * PIECE..][..piece.len()]),
        Some(order) => {
            piece.iter_mut().zip(&order[nth * PIECE..]).for_each(|(copy, &row)| *copy = values[row as usize])
        }
    });
    buffer
}
