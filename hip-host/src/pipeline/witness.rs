//! Showing a frame's witness what the kernels have made. Without one, nothing here touches the device.

use super::{capacities::Kind, chain::Chain};
use crate::{Buffer, Result};
use bytemuck::Pod;
use itstrack_core::{
    scene::Scene,
    witness::{Made, View},
};
use itstrack_hip_kernels::List;

impl Chain<'_> {
    /// Shows `list`, whose items lie in `buffer` from `first` on.
    pub fn show<T: Pod>(
        &self,
        list: List<T>,
        (buffer, first): (&Buffer<T>, u32),
        made: impl Fn(&[T]) -> Made,
    ) -> Result<()> {
        self.show_range(buffer, made, || {
            Ok([first, first + self.word(&self.space.counts, list.length.slot)?])
        })
    }

    /// Shows the items of all readout frames, whose `starts` are on the device.
    pub fn show_by_rof<T: Pod>(
        &self,
        starts: &Buffer<u32>,
        buffer: &Buffer<T>,
        made: impl Fn(&[T]) -> Made,
    ) -> Result<()> {
        self.show_range(buffer, made, || Ok([0, self.word(starts, self.sizes.rofs)?]))
    }

    fn show_range<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        made: impl Fn(&[T]) -> Made,
        range: impl FnOnce() -> Result<[u32; 2]>,
    ) -> Result<()> {
        let Some(witness) = self.witness else { return Ok(()) };
        let (space, sizes) = (self.space, self.sizes);
        let has_overflowed = self.word(&space.counts, 0)? != 0;
        if has_overflowed {
            // The frame will be redone.
            return Ok(());
        }
        let [first, end] = range()?;
        let beam = self.read(&space.beam, 1)?[0];
        let scene = Scene {
            setup: self.plan.setup,
            beam_x: beam.x,
            beam_y: beam.y,
            layers: &self.plan.layers,
            routes: self.routes,
            grids: &self.read(&space.grids, sizes.grids)?,
            bins: &self.read(&space.bins, sizes.bins + 1)?,
            clusters: &self.read(&space.clusters, sizes.clusters)?,
            reach: &self.read(&space.reach, sizes.rofs)?,
            vertices: &self.read(&space.vertices, self.room[Kind::Vertices])?,
        };
        let view = View { scene, rows: &self.read(&space.rows, sizes.clusters)?, first_rof: 0 };
        witness.see(view, made(&self.read(buffer, end)?[first as usize..]));
        Ok(())
    }

    fn read<T: Pod>(&self, buffer: &Buffer<T>, len: u32) -> Result<Vec<T>> {
        self.queue.stream().read(buffer, len as usize)
    }

    fn word(&self, buffer: &Buffer<u32>, place: u32) -> Result<u32> {
        Ok(self.read(buffer, place + 1)?[place as usize])
    }
}
