//! Pixels or compact clusters as the back ends take them, with the chips' places and the mask.

use super::Array;
use crate::base::error::{Error, Result};
use crate::clusters::readout::ChipData;
use crate::clusters::{Clusters, Columns};
use crate::geometry::alignment::Alignment;
use crate::geometry::calibration::HotPixel;
use crate::geometry::chips::Chip;
use crate::geometry::matrix::Matrix;
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use itstrack_core::clustering::mask_entry;
use itstrack_core::data::{ChipPlacement, Frame, Items, Movement, Readout, SensorPoint, moved_point};
use itstrack_core::plan::Plan;
use itstrack_cpu::{clusters_of_items, make_clusters, merged_rofs};
use itstrack_output::ClusterTable;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// A frame's readout, in one piece of the memory that its device reads fastest.
pub(crate) struct LoadedReadout {
    pub data: Arc<ChipData>,
    memory: Array<u32>,
    /// The bytes of the items, the patterns, the placements and the mask.
    parts: [Range<usize>; 4],
}

impl LoadedReadout {
    /// None for clusters that have their positions. `allocate` gives room for so many words.
    pub fn of(
        clusters: &Clusters,
        allocate: impl FnOnce(usize) -> Result<Array<u32>>,
    ) -> Result<Option<LoadedReadout>> {
        let Some((data, chips)) = clusters.chip_data.clone().zip(clusters.calibration.chips.as_ref()) else {
            return Ok(None);
        };
        let matrix = clusters.detector.matrix("pixels")?;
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
        let (items, patterns): (&[u8], &[u8]) = match data.items() {
            Items::Pixels(pixels) => (cast_slice(pixels), &[]),
            Items::Compact { clusters, patterns, .. } => (cast_slice(clusters), cast_slice(patterns)),
        };

        let sources = [items, patterns, cast_slice(&placements), cast_slice(&mask)];
        let mut words = 0;
        let parts = sources.map(|bytes| {
            let start = 4 * words;
            words += bytes.len().div_ceil(4);
            start..start + bytes.len()
        });
        let mut memory = allocate(words)?;
        for (part, bytes) in parts.iter().zip(sources) {
            cast_slice_mut(&mut memory)[part.clone()].copy_from_slice(bytes);
        }
        Ok(Some(LoadedReadout { data, memory, parts }))
    }

    pub fn view(&self) -> Readout<'_> {
        let all: &[u8] = cast_slice(&self.memory);
        let [items, patterns, placements, mask] = self.parts.clone().map(|part| &all[part]);
        let items = match self.data.items() {
            Items::Pixels(_) => Items::Pixels(cast_slice(items)),
            Items::Compact { shapes, .. } => {
                Items::Compact { clusters: cast_slice(items), patterns: cast_slice(patterns), shapes }
            }
        };
        Readout {
            starts: &self.data.starts,
            items,
            placements: cast_slice(placements),
            mask: cast_slice(mask),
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
                let loaded = LoadedReadout::of(&unmasked, |words| Ok(Array::new(vec![0; words])))?;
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
