//! What is kept of the inputs so far: a count for each chip, and one for each pixel that has fired.

use super::hot::{Firings, MIN_PULSES};
use super::{dead, fault};
use crate::base::error::Result;
use crate::clusters::readout::ChipData;
use crate::geometry::calibration::HotPixel;
use crate::geometry::chips::{Chip, Chips};
use crate::geometry::matrix::Matrix;
use crate::input::centres::read_centres;
use crate::{Clusters, ReadOptions, Settings};
use itstrack_core::clustering::packed_chip;
use itstrack_core::data::Items;
use std::collections::BTreeSet;
use std::path::Path;

/// The length of a readout frame if the input does not state it: the shortest that is usual in ITS2.
const USUAL_ROF_NS: f64 = 4940.0;

pub struct Tally {
    chips: Chips,
    matrix: Option<Matrix>,
    /// For each chip, its pixels; a cluster whose pixels are unknown counts as one.
    counts: Vec<u64>,
    firings: Firings,
    /// The readout frames whose pixels are known; nothing if no input had any.
    rofs: Option<u64>,
    /// The most readout frames in which one hit is seen.
    pulse_rofs: u64,
}

/// Each pixel with its readout frame. A compact cluster counts as the one pixel that it names.
fn pixels_of(data: &ChipData) -> Vec<(HotPixel, i64)> {
    let pixel = |item: u32| match data.items() {
        Items::Pixels(pixels) => pixels[item as usize],
        Items::Compact { clusters, .. } => {
            let cluster = clusters[item as usize];
            [packed_chip(cluster), cluster.row_and_col >> 16, cluster.row_and_col].map(|part| part as u16)
        }
    };
    let rofs = data.starts.windows(2).zip(&data.rof_numbers);
    let items = rofs.flat_map(|(ends, &rof)| (ends[0]..ends[1]).map(move |item| (item, rof as i64)));
    let fired = items.map(|(item, rof)| (pixel(item), rof));
    fired.map(|([chip, row, col], rof)| (HotPixel { chip, row, col }, rof)).collect()
}

impl Tally {
    pub fn new(first: &Clusters) -> Result<Tally, &'static str> {
        let chips = first.calibration.chips.clone().ok_or(
            "the chips' places are needed; give a table of them with --chips, or name a folder that has chips.csv.gz",
        )?;
        let (matrix, counts) = (first.detector.description().matrix, vec![0; chips.len()]);
        Ok(Tally { chips, matrix, counts, firings: Firings::default(), rofs: None, pulse_rofs: 1 })
    }

    pub fn add(&mut self, clusters: &Clusters, input: &Path, options: &ReadOptions) -> Result<()> {
        let fired = match &clusters.chip_data {
            Some(data) => Some(pixels_of(data)),
            None => self.add_clusters(clusters, input, options)?,
        };
        let Some(fired) = fired else { return Ok(()) };
        for (pixel, _) in &fired {
            let unknown =
                || fault(input, format!("chip {} is not among the first input's chips", pixel.chip));
            self.counts[self.chips.index_of(pixel.chip.into()).ok_or_else(unknown)?] += 1;
        }
        let rofs = BTreeSet::from_iter(fired.chunk_by(|a, b| a.1 == b.1).map(|same| same[0].1));
        *self.rofs.get_or_insert(0) += rofs.len() as u64;
        let length = clusters.conditions.rof_length_ns.unwrap_or(USUAL_ROF_NS);
        self.pulse_rofs = self.pulse_rofs.max((Settings::default().pulse_length_ns / length) as u64 + 2);
        self.firings.add(fired);
        Ok(())
    }

    /// Gives the pixels on which the clusters' centres lie, each with its readout frame. If those are unknown, it
    /// counts the clusters themselves.
    fn add_clusters(
        &mut self,
        clusters: &Clusters,
        input: &Path,
        options: &ReadOptions,
    ) -> Result<Option<Vec<(HotPixel, i64)>>> {
        let columns = &clusters.columns;
        if columns.chip.len() != clusters.len() {
            return Err(fault(input, "there is no column chip; name it with --columns chip=NAME"));
        }
        let centres =
            self.matrix.map(|matrix| read_centres(clusters, matrix, options)).transpose()?.flatten();
        let mut fired = Vec::new();
        for (nth, (&id, &layer)) in columns.chip.iter().zip(&columns.layer).enumerate() {
            let chip = self.chips.index_of(id.into()).filter(|&chip| self.chips.all()[chip].layer == layer);
            let chip = chip.ok_or_else(|| {
                let row = clusters.rows.as_ref().map_or(nth, |rows| rows[nth] as usize);
                fault(
                    input,
                    format!(
                        "row {row} is on chip {id} of layer {layer}, but the table of chips has no such chip"
                    ),
                )
            })?;
            let Some(centres) = &centres else {
                self.counts[chip] += 1;
                continue;
            };
            // The centre of two hot pixels that touch lies between them.
            let [rows, cols] = centres[nth].map(|centre| (centre + 0.25) as u16..=(centre + 0.75) as u16);
            let pixels =
                rows.flat_map(|row| cols.clone().map(move |col| HotPixel { chip: id as u16, row, col }));
            fired.extend(pixels.map(|pixel| (pixel, columns.rof[nth])));
        }
        Ok(centres.map(|_| fired))
    }

    pub fn hot_pixels(&self, warnings: &mut Vec<String>) -> Option<Vec<(HotPixel, u64)>> {
        let Some((rofs, matrix)) = self.rofs.zip(self.matrix) else {
            warnings.push("hot pixels were not sought: that takes pixels, or a file of clusters with the columns row and col, and a detector with a pixel matrix".into());
            return None;
        };
        let needed = (MIN_PULSES - 1) * self.pulse_rofs + 1;
        if rofs < 2 * needed {
            warnings.push(format!(
                "hot pixels may be missed in only {rofs} readout frames: one must fire in {needed} or more to be told \
                 from particles, and in more on a busy chip"
            ));
        }
        let of_chip = f64::from(matrix.rows) * f64::from(matrix.columns);
        let occupancies: Vec<f64> = self.counts.iter().map(|&count| count as f64 / of_chip).collect();
        Some(self.firings.hot(&self.chips, &occupancies, self.pulse_rofs, of_chip))
    }

    pub fn dead_chips(&self, hot: &[(HotPixel, u64)], warnings: &mut Vec<String>) -> Vec<Chip> {
        let (mut counts, chips) = (self.counts.clone(), self.chips.all());
        for (chip, count) in
            hot.iter().filter_map(|&(pixel, count)| Some((self.chips.index_of(pixel.chip.into())?, count)))
        {
            counts[chip] -= count;
        }
        let fired: Vec<bool> = self.counts.iter().map(|&count| count > 0).collect();
        let dead::Verdict { dead, undecided } = dead::judge(&self.chips, &counts, &fired);
        let dead: Vec<Chip> = dead.into_iter().map(|chip| chips[chip]).collect();
        let on_layer = |some: &[Chip], layer: u8| some.iter().filter(|chip| chip.layer == layer).count();
        for layer in BTreeSet::from_iter(dead.iter().map(|chip| chip.layer)) {
            if on_layer(&dead, layer) == on_layer(chips, layer) {
                warnings.push(format!("all of layer {layer} is called dead; was it left out of the input?"));
            }
        }
        if undecided > 0 {
            warnings.push(format!(
                "{undecided} silent chips are not called dead, since they may just have seen no particle; more data \
                 would decide"
            ));
        }
        dead
    }
}
