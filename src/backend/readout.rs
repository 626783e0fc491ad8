//! Pixels or compact clusters as the back ends take them, with the chips' places and the mask.

use super::host_memory::{HostMemory, Shared, arranged_in};
use crate::base::error::{Error, Result};
use crate::clusters::readout::ChipData;
use crate::clusters::{Clusters, Columns};
use crate::geometry::alignment::Alignment;
use crate::geometry::calibration::HotPixel;
use crate::geometry::chips::Chip;
use crate::geometry::matrix::Matrix;
use bytemuck::Zeroable;
use itstrack_core::clustering::mask_entry;
use itstrack_core::data::{
    ChipPlacement, Frame, Items, Movement, PackedCluster, Readout, SensorPoint, moved_point,
};
use itstrack_core::plan::Plan;
use itstrack_cpu::{clusters_of_items, make_clusters, merged_rofs};
use itstrack_output::ClusterTable;
use std::borrow::Cow;
use std::sync::Arc;

/// A frame's readout, in the memory that its device reads fastest.
#[derive(Clone)]
pub(crate) struct LoadedReadout {
    pub data: Arc<ChipData>,
    pub items: LoadedItems,
    pub chips: LoadedChips,
}

#[derive(Clone)]
pub(crate) enum LoadedItems {
    Pixels(Shared<[u16; 3]>),
    /// With the words of their patterns.
    Compact(Shared<PackedCluster>, Shared<u32>),
}

/// The tables that turn a readout into clusters.
#[derive(Clone, Default)]
pub(crate) struct LoadedChips {
    placements: Shared<ChipPlacement>,
    mask: Shared<u32>,
}

impl LoadedChips {
    pub fn of(clusters: &Clusters, items: &str, memory: &HostMemory) -> Result<LoadedChips> {
        let (chips, matrix) = clusters.chips_and_matrix(items)?;
        let mut placements =
            vec![ChipPlacement::zeroed(); chips.all().last().map_or(0, |last| usize::from(last.id) + 1)];
        let alignment = clusters.calibration.alignment.as_ref();
        let real = alignment.and_then(Alignment::chips);
        for chip in chips.all() {
            let own = placement(real.and_then(|real| real.get(chip.id.into())).unwrap_or(chip), matrix);
            let movement = alignment.filter(|_| real.is_none()).and_then(|alignment| {
                alignment.movements().get(alignment.sensors().place_of(chip.layer, Some(chip.id.into()))?)
            });
            placements[usize::from(chip.id)] = movement.map_or(own, |&movement| moved(own, movement));
        }
        let mask = mask(&clusters.calibration.hot_pixels, placements.len());
        Ok(LoadedChips { placements: memory.copy_of(&placements)?, mask: memory.copy_of(&mask)? })
    }
}

impl LoadedReadout {
    /// None for clusters that have their positions.
    pub fn of(clusters: &Clusters, memory: &HostMemory) -> Result<Option<LoadedReadout>> {
        let Some(data) = clusters.chip_data.clone() else { return Ok(None) };
        let items = match data.items() {
            Items::Pixels(pixels) => LoadedItems::Pixels(arranged_in(memory, pixels, None)?),
            Items::Compact { clusters, patterns, .. } => LoadedItems::Compact(
                arranged_in(memory, clusters, None)?,
                arranged_in(memory, patterns, None)?,
            ),
        };
        Ok(Some(LoadedReadout { data, items, chips: LoadedChips::of(clusters, "pixels", memory)? }))
    }

    pub fn view(&self) -> Readout<'_> {
        let items = match &self.items {
            LoadedItems::Pixels(pixels) => Items::Pixels(pixels),
            LoadedItems::Compact(clusters, patterns) => {
                Items::Compact { clusters, patterns, shapes: self.data.shapes() }
            }
        };
        Readout {
            starts: &self.data.starts,
            items,
            placements: &self.chips.placements,
            mask: &self.chips.mask,
            covered: &self.data.coverage.last_rof,
        }
    }
}

/// For each row of an input of pixels, its cluster or `NONE`. No back end keeps that, so it is worked out again.
pub(crate) fn pixel_clusters(data: Option<&ChipData>, plan: &Plan, frame: Frame) -> Option<Vec<u32>> {
    let data = data.filter(|data| data.are_pixels())?;
    Some(data.by_row(&clusters_of_items(frame.readout?, &merged_rofs(plan, frame))))
}

impl Clusters {
    /// The clusters that the tracks of a result name, with their positions: these themselves, each compact one as it
    /// is given, or those that the result has `made` of pixels.
    pub(crate) fn placed(&self, made: Option<&ClusterTable>) -> Result<Cow<'_, Clusters>> {
        let Some(data) = &self.chip_data else { return Ok(Cow::Borrowed(self)) };
        let mut placed = Clusters { chip_data: None, ..self.clone() };
        placed.calibration.alignment = None;
        let decoded;
        let (table, order): (_, Vec<usize>) = match made.filter(|_| data.are_pixels()) {
            Some(table) => {
                // The truth in their file is that of pixels.
                (placed.origin.file, placed.origin.skipped_rows) = (None, 0);
                (table, (0..table.x.len()).collect())
            }
            None if data.are_pixels() => {
                return Err(Error::Input(
                    "the input is pixels, but the result was not made of pixels".into(),
                ));
            }
            None => {
                let mut unmasked = self.clone();
                unmasked.calibration.hot_pixels.clear();
                let loaded = LoadedReadout::of(&unmasked, &HostMemory::default())?;
                decoded = loaded.map(|loaded| make_clusters(loaded.view(), &[])).unwrap_or_default();
                let mut rows: Vec<_> = (0..data.len()).map(|item| (data.row(item as u32), item)).collect();
                rows.sort_unstable();
                placed.rows = Some(rows.iter().map(|&(row, _)| row).collect());
                (&decoded, rows.into_iter().map(|(_, item)| item).collect())
            }
        };
        let rof = |&nth: &usize| {
            data.rof_numbers[table.rof_starts.partition_point(|&start| start as usize <= nth) - 1]
        };
        let [x, y, z, alpha] = [&table.x, &table.y, &table.z, &table.alpha]
            .map(|column| order.iter().map(|&nth| column[nth]).collect());
        let layer = order.iter().map(|&nth| table.layer[nth]).collect();
        let rof = order.iter().map(|nth| rof(nth) as i64).collect();
        placed.columns = Columns { rof, layer, x, y, z, alpha, ..Columns::default() };
        Ok(Cow::Owned(placed))
    }
}

fn placement(chip: &Chip, Matrix { pitch, origin, .. }: Matrix) -> ChipPlacement {
    let [x, normal, z] = [0, 1, 2].map(|local| chip.axis(local).map(f64::from));
    let centre = chip.centre.map(f64::from);
    let outward = (normal[0] * centre[0] + normal[1] * centre[1]).signum();
    ChipPlacement {
        origin: [0, 1, 2].map(|axis| (centre[axis] + origin[0] * x[axis] + origin[1] * z[axis]) as f32),
        row_step: x.map(|part| (pitch[0] * part) as f32),
        column_step: z.map(|part| (pitch[1] * part) as f32),
        alpha: (outward * normal[1]).atan2(outward * normal[0]) as f32,
        layer: chip.layer.into(),
    }
}

fn moved(chip: ChipPlacement, movement: Movement) -> ChipPlacement {
    let point =
        |movement, [x, y, z]: [f32; 3]| moved_point(movement, SensorPoint { x, y, z, alpha: chip.alpha });
    let turn = Movement { turn: movement.turn, ..Movement::default() };
    let points = [point(movement, chip.origin), point(turn, chip.row_step), point(turn, chip.column_step)];
    let [origin, row_step, column_step] = points.map(|SensorPoint { x, y, z, .. }| [x, y, z]);
    ChipPlacement { origin, row_step, column_step, alpha: points[0].alpha, ..chip }
}

/// Where each chip's entries start, and then the entries. `hot` is in order.
fn mask(hot: &[HotPixel], chips: usize) -> Vec<u32> {
    let start =
        |chip: usize| (chips + 1 + hot.partition_point(|pixel| usize::from(pixel.chip) < chip)) as u32;
    (0..=chips)
        .map(start)
        .chain(hot.iter().map(|pixel| mask_entry(pixel.row.into(), pixel.col.into())))
        .collect()
}
