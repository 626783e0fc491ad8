//! A time frame that its user fills, in the memory that the device reads.

use super::host_memory::{HostMemory, Shared};
use super::readout::LoadedChips;
use crate::base::error::{Error, Result};
use crate::base::limits::{self, MAX_ROFS, MAX_ROWS};
use crate::base::memory;
use crate::clusters::{Clusters, Columns};
use crate::geometry::detector::Detector;
use crate::input::readout::{ChipTables, CompactCluster, Pixel};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use itstrack_core::data::{Errors, Movement};
use std::iter::repeat_n;
use std::sync::Arc;

/// What a row of a [`FrameBuffer`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum FrameKind {
    /// A cluster with its position.
    #[default]
    Clusters,
    /// A fired pixel.
    Pixels,
    /// One of O2's compact clusters.
    Compact,
}

/// What [`Tracker::new_frame`](crate::Tracker::new_frame) is to make room for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameLayout {
    /// What its rows are.
    pub kind: FrameKind,
    /// Their number.
    pub rows: usize,
    /// The number of its readout frames. Some may stay empty.
    pub rofs: usize,
    /// Whether clusters have the column `alpha`.
    pub has_alpha: bool,
    /// Whether they have the column `errors`.
    pub has_errors: bool,
    /// Whether they have the column `chip`, by which an alignment moves them.
    pub has_chip: bool,
    /// The length of compact clusters' `patterns`.
    pub pattern_bytes: usize,
    /// The detector. Unset, it is that of the tables, or else ITS2.
    pub detector: Option<Detector>,
    /// The chips' places and faults. Pixels and compact clusters need them.
    pub tables: Option<ChipTables>,
}

impl FrameLayout {
    /// That of so many clusters, with no optional column, in so many readout frames.
    pub fn new(rows: usize, rofs: usize) -> FrameLayout {
        FrameLayout { rows, rofs, ..FrameLayout::default() }
    }

    fn check(&self) -> Result<(), String> {
        limits::check(self.rows, MAX_ROWS, "rows")?;
        limits::check(self.rofs, MAX_ROFS, "readout frames")?;
        limits::check(self.pattern_bytes, 1 << 31, "bytes of patterns")?;
        if self.kind != FrameKind::Clusters && (self.has_alpha || self.has_errors || self.has_chip) {
            return Err("only a frame of clusters has the columns alpha, errors and chip".into());
        }
        if self.kind != FrameKind::Compact && self.pattern_bytes > 0 {
            return Err("only a frame of compact clusters has patterns".into());
        }
        if self
            .tables
            .as_ref()
            .zip(self.detector.as_ref())
            .is_some_and(|(tables, own)| tables.0.detector != *own)
        {
            return Err("the chips' tables are for another detector".into());
        }
        // Asking what is free takes longer than a small frame does.
        let bytes = self.rows as u64 * LARGEST_ROW_BYTES + self.pattern_bytes as u64;
        if bytes > ALWAYS_GRANTED_BYTES { memory::require(bytes) } else { Ok(()) }
    }
}

const LARGEST_ROW_BYTES: u64 = 29;
const ALWAYS_GRANTED_BYTES: u64 = 1 << 28;

/// The columns of one time frame, for its user to fill and to [submit](crate::Tracker::submit). For a GPU they are
/// pinned, and are uploaded from where they lie. Clones share them.
#[derive(Clone)]
pub struct FrameBuffer {
    pub(super) kind: FrameKind,
    pub(super) rows: usize,
    pub(super) pattern_bytes: usize,
    pub(super) tables: Arc<LoadedTables>,
    pub(super) rof_numbers: Vec<i64>,
    pub(super) rof_sizes: Vec<u32>,
    pub(super) layer: Shared<u8>,
    /// x, y, z and alpha.
    pub(super) reals: [Shared<f32>; 4],
    pub(super) errors: Shared<Errors>,
    pub(super) chip: Shared<u32>,
    pub(super) pixels: Shared<[u16; 3]>,
    pub(super) compact: Shared<[u16; 4]>,
    pub(super) patterns: Shared<u32>,
    /// How the GPU failed to give it memory, if it did.
    pub(crate) fault: Option<String>,
}

/// A [`FrameBuffer`]'s columns. The rows of the first readout frame come first, then those of the second, and so on.
/// A column that the layout lacks is empty, and all others hold anything until they are filled.
#[derive(Debug)]
#[non_exhaustive]
pub struct FrameColumns<'a> {
    /// Each readout frame's number. They start as 0, 1, 2 and so on.
    pub rof_numbers: &'a mut [i64],
    /// Each readout frame's count of rows. They start as 0, unless there is only one.
    pub rof_sizes: &'a mut [u32],
    /// A cluster's layer, from 0.
    pub layer: &'a mut [u8],
    /// Global x (cm).
    pub x: &'a mut [f32],
    /// Global y (cm).
    pub y: &'a mut [f32],
    /// Global z (cm).
    pub z: &'a mut [f32],
    /// Azimuth of the sensor's outward normal (rad).
    pub alpha: &'a mut [f32],
    /// A cluster's own errors, across the beam and along it (cm).
    pub errors: &'a mut [[f32; 2]],
    /// The number of its chip or module.
    pub chip: &'a mut [u32],
    /// The pixels. They are quickest in order of chip, row and column within each readout frame.
    pub pixels: &'a mut [Pixel],
    /// The compact clusters. They are quickest in order of their chips within each readout frame.
    pub compact: &'a mut [CompactCluster],
    /// The bytes that O2 stores for them, in their order.
    pub patterns: &'a mut [u8],
}

/// What the back ends take of a detector's tables. It is worked out once, for all frames that have them.
pub(crate) struct LoadedTables {
    /// No clusters, with their detector and its calibration.
    pub source: Arc<Clusters>,
    kind: FrameKind,
    pub(super) dead_areas: Arc<[u32]>,
    pub(super) movements: Shared<Movement>,
    pub(super) chips: LoadedChips,
}

impl LoadedTables {
    pub fn new(layout: &FrameLayout, memory: &HostMemory) -> Result<LoadedTables> {
        let source = match &layout.tables {
            Some(tables) => tables.0.clone(),
            None => Clusters::none(&layout.detector.clone().unwrap_or_default()).into(),
        };
        let (mut movements, mut chips) = Default::default();
        match (layout.kind, &source.calibration.alignment) {
            (FrameKind::Clusters, None) => {}
            (FrameKind::Clusters, Some(alignment)) => movements = memory.copy_of(alignment.movements())?,
            (FrameKind::Pixels, _) => chips = LoadedChips::of(&source, "pixels", memory)?,
            (FrameKind::Compact, _) => chips = LoadedChips::of(&source, "compact clusters", memory)?,
        }
        let dead_areas = super::dead_map::of_chips(&source.detector, &source.calibration).into();
        Ok(LoadedTables { source, kind: layout.kind, dead_areas, movements, chips })
    }

    pub fn serve(&self, layout: &FrameLayout) -> bool {
        self.kind == layout.kind
            && layout.tables.as_ref().is_some_and(|own| Arc::ptr_eq(&own.0, &self.source))
    }
}

impl FrameBuffer {
    pub(crate) fn new(
        layout: &FrameLayout,
        tables: Arc<LoadedTables>,
        memory: &HostMemory,
    ) -> Result<FrameBuffer> {
        fn column<T: Pod + Send + Sync>(
            memory: &HostMemory,
            is_there: bool,
            rows: usize,
        ) -> Result<Shared<T>> {
            memory.take(if is_there { rows } else { 0 }).map(Arc::new)
        }
        layout.check().map_err(Error::Input)?;
        let &FrameLayout { kind, rows, rofs, pattern_bytes, .. } = layout;
        let are_clusters = kind == FrameKind::Clusters;
        let real = |is_there| column(memory, is_there, rows);
        Ok(FrameBuffer {
            kind,
            rows,
            pattern_bytes,
            tables,
            rof_numbers: (0..rofs as i64).collect(),
            rof_sizes: vec![if rofs == 1 { rows as u32 } else { 0 }; rofs],
            layer: column(memory, are_clusters, rows)?,
            reals: [real(are_clusters)?, real(are_clusters)?, real(are_clusters)?, real(layout.has_alpha)?],
            errors: column(memory, layout.has_errors, rows)?,
            chip: column(&HostMemory::default(), layout.has_chip, rows)?,
            compact: column(memory, kind == FrameKind::Compact, rows)?,
            pixels: column(memory, kind == FrameKind::Pixels, rows)?,
            patterns: column(memory, true, pattern_bytes.div_ceil(size_of::<u32>()))?,
            fault: None,
        })
    }

    /// Its columns; `None` while it is in flight, or has a clone.
    pub fn columns(&mut self) -> Option<FrameColumns<'_>> {
        let [x, y, z, alpha] = self.reals.each_mut().map(Arc::get_mut);
        Some(FrameColumns {
            rof_numbers: &mut self.rof_numbers,
            rof_sizes: &mut self.rof_sizes,
            layer: Arc::get_mut(&mut self.layer)?,
            x: x?,
            y: y?,
            z: z?,
            alpha: alpha?,
            errors: cast_slice_mut(Arc::get_mut(&mut self.errors)?),
            chip: Arc::get_mut(&mut self.chip)?,
            pixels: cast_slice_mut(Arc::get_mut(&mut self.pixels)?),
            compact: cast_slice_mut(Arc::get_mut(&mut self.compact)?),
            patterns: &mut cast_slice_mut(Arc::get_mut(&mut self.patterns)?)[..self.pattern_bytes],
        })
    }

    /// A checked copy of what it holds, such as [`Reconstruction::report`](crate::Reconstruction::report) needs.
    pub fn to_clusters(&self) -> Result<Clusters> {
        self.check_sizes()?;
        let runs = self.rof_numbers.iter().zip(&self.rof_sizes);
        let rof: Vec<i64> = runs.flat_map(|(&number, &size)| repeat_n(number, size as usize)).collect();
        let tables = ChipTables(self.tables.source.clone());
        match self.kind {
            FrameKind::Pixels => Clusters::from_pixels(&tables, &rof, cast_slice(&self.pixels)),
            FrameKind::Compact => {
                let patterns = &cast_slice(&self.patterns)[..self.pattern_bytes];
                Clusters::from_compact(&tables, &rof, cast_slice(&self.compact), patterns)
            }
            FrameKind::Clusters => {
                let [x, y, z, alpha] = self.reals.each_ref().map(|column| column.to_vec());
                let (sigma_rphi, sigma_z) = self.errors.iter().map(|errors| (errors.rphi, errors.z)).unzip();
                let (layer, chip) = (self.layer.to_vec(), self.chip.to_vec());
                let columns =
                    Columns { rof, layer, x, y, z, alpha, sigma_rphi, sigma_z, chip, ..Columns::default() };
                Clusters::new(&tables.0.detector, columns)?.with_chips(&tables)
            }
        }
    }

    pub(super) fn check_sizes(&self) -> Result<()> {
        match self.rof_sizes.iter().map(|&size| size as usize).sum::<usize>() {
            sum if sum == self.rows => Ok(()),
            sum => {
                Err(Error::Input(format!("rof_sizes add up to {sum}, but the frame has {} rows", self.rows)))
            }
        }
    }
}

impl std::fmt::Debug for FrameBuffer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("FrameBuffer")
            .field("kind", &self.kind)
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
