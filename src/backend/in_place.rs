//! Handing a filled frame to a back end without a copy.

use super::frame::{FrameInfo, LoadedColumns, TimeFrame, unwound};
use super::frame_buffer::{FrameBuffer, FrameKind};
use super::host_memory::{HostMemory, arranged_in};
use super::readout::{LoadedItems, LoadedReadout};
use crate::base::error::Result;
use crate::clusters::Conditions;
use crate::clusters::readout::ChipData;
use crate::clusters::screen::{Compact, Positions, errors_are_sound, pixels_are_sound};
use bytemuck::cast_slice;
use std::sync::Arc;

impl FrameBuffer {
    /// Its time frame. Rows that are out of order or in doubt go the way of any other clusters, which copies them,
    /// and words the errors.
    pub(crate) fn load(&self, memory: &HostMemory) -> Result<TimeFrame> {
        self.check_sizes()?;
        self.in_place(memory)?.map_or_else(|| TimeFrame::fill(&self.to_clusters()?, memory), Ok)
    }

    fn in_place(&self, memory: &HostMemory) -> Result<Option<TimeFrame>> {
        let (mut numbers, mut starts) = (Vec::new(), vec![0]);
        for (&number, &size) in self.rof_numbers.iter().zip(&self.rof_sizes).filter(|(_, size)| **size > 0) {
            if number < 0 || numbers.last() >= Some(&(number as u64)) {
                return Ok(None);
            }
            starts.push(starts[numbers.len()] + size);
            numbers.push(number as u64);
        }
        let (columns, readout) = if self.kind == FrameKind::Clusters {
            let Some(columns) = self.sound_columns(starts, memory)? else { return Ok(None) };
            (columns, None)
        } else {
            let none = LoadedColumns { rof_starts: vec![0; starts.len()], ..LoadedColumns::default() };
            let Some(readout) = self.sound_readout(numbers.clone(), starts, memory)? else { return Ok(None) };
            (none, Some(readout))
        };
        let chip_data = readout.as_ref().map(|readout| readout.data.clone());
        Ok(Some(TimeFrame {
            info: Arc::new(FrameInfo {
                chip_data,
                ..FrameInfo::new(&self.tables.source, &self.layer, numbers)
            }),
            conditions: Conditions { has_pixels: readout.is_some(), ..Conditions::default() },
            fault: None,
            columns,
            dead_areas: self.tables.dead_areas.clone(),
            vertices: Vec::new(),
            readout,
            made: None,
        }))
    }

    fn sound_columns(&self, rof_starts: Vec<u32>, memory: &HostMemory) -> Result<Option<LoadedColumns>> {
        let (source, layer, [x, y, z, alpha]) = (&self.tables.source, &self.layer, self.reals.clone());
        let positions = Positions { layer, x: &x, y: &y, z: &z, alpha: &alpha };
        if !errors_are_sound(cast_slice(&self.errors)) || !positions.are_sound(&source.detector) {
            return Ok(None);
        }
        let alignment = source.calibration.alignment.as_ref();
        let sensors = alignment.map(|alignment| source.places_among(alignment.sensors(), layer, &self.chip));
        Ok(Some(LoadedColumns {
            rof_starts,
            layer: layer.clone(),
            reals: [x, y, z, unwound(alpha, memory)?],
            errors: self.errors.clone(),
            coverage: Arc::default(),
            sensors: arranged_in(memory, &sensors.transpose()?.unwrap_or_default(), None)?,
            movements: self.tables.movements.clone(),
        }))
    }

    fn sound_readout(
        &self,
        numbers: Vec<u64>,
        starts: Vec<u32>,
        memory: &HostMemory,
    ) -> Result<Option<LoadedReadout>> {
        let source = &self.tables.source;
        let (chips, matrix) = source.chips_and_matrix("pixels")?;
        let dictionary = (self.kind == FrameKind::Compact)
            .then(|| source.calibration.dictionary.clone().unwrap_or_default());
        let items = match &dictionary {
            None => pixels_are_sound(&self.pixels, &starts, chips, matrix)
                .then(|| LoadedItems::Pixels(self.pixels.clone())),
            Some(dictionary) => {
                let (clusters, patterns, mut packed) =
                    (&self.compact, &self.patterns, memory.take(self.rows)?);
                let compact = Compact { clusters, patterns, pattern_bytes: self.pattern_bytes, dictionary };
                let is_sound = compact.pack(&mut packed, &starts, chips, matrix);
                is_sound.then(|| LoadedItems::Compact(Arc::new(packed), patterns.clone()))
            }
        };
        let data = ChipData::without_items(numbers, starts, dictionary.as_ref().map(|own| &own.shapes[..]));
        Ok(items.map(|items| LoadedReadout { data: Arc::new(data), items, chips: self.tables.chips.clone() }))
    }
}
