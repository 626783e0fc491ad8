//! Showing a frame's observer what the kernels have made. Without one, nothing here touches the device.

use super::{capacities::Kind, chain::Chain, workspace::branch_words};
use crate::{Buffer, Result};
use bytemuck::{Pod, cast, cast_slice};
use itstrack_core::data::NONE;
use itstrack_core::finding::{PackedBranch, unpacked_branch};
use itstrack_core::index::EventView;
use itstrack_core::observer::{StageOutput, StageTables};
use itstrack_hip_kernels::{List, finding::BRANCH_GROUP};

impl Chain<'_> {
    /// Shows `list`, whose items lie in `buffer` from `first` on.
    pub fn show<T: Pod>(
        &self,
        list: List<T>,
        (buffer, first): (&Buffer<T>, u32),
        stage: impl Fn(&[T]) -> StageOutput,
    ) -> Result<()> {
        self.show_items(stage, || {
            Ok(self.read(buffer, first + self.length(list)?)?.split_off(first as usize))
        })
    }

    /// Shows the branches that roads have made. They are packed, and stored in groups, quad by quad.
    pub fn show_roads(&self, list: List<u32>, buffer: &Buffer<u32>) -> Result<()> {
        const GROUP: usize = BRANCH_GROUP as usize;
        let branch_in = |group: &[u32], nth: usize| {
            let mut quads = [[NONE; 4]; size_of::<PackedBranch>() / 16];
            let own = group.as_chunks().0[nth..].iter().step_by(GROUP);
            quads.iter_mut().zip(own).for_each(|(quad, stored)| *quad = *stored);
            unpacked_branch(cast(quads))
        };
        self.show_items(
            |all| StageOutput::Roads(all),
            || {
                let length = self.length(list)?;
                let stored = self.queue.stream().read(buffer, branch_words(self.sizes, length))?;
                let groups = stored.chunks(branch_words(self.sizes, BRANCH_GROUP));
                let branches = groups.flat_map(|group| (0..GROUP).map(|nth| branch_in(group, nth)));
                Ok(branches.take(length as usize).collect())
            },
        )
    }

    /// Shows the items of all readout frames, whose `starts` are on the device.
    pub fn show_by_rof<T: Pod>(
        &self,
        starts: &Buffer<u32>,
        buffer: &Buffer<T>,
        stage: impl Fn(&[T]) -> StageOutput,
    ) -> Result<()> {
        self.show_items(stage, || self.read(buffer, self.word(starts, self.sizes.rofs)?))
    }

    fn show_items<T>(
        &self,
        stage: impl Fn(&[T]) -> StageOutput,
        items: impl FnOnce() -> Result<Vec<T>>,
    ) -> Result<()> {
        let Some(observer) = self.observer else { return Ok(()) };
        let (space, sizes) = (self.space, self.sizes);

        let beam = self.read(&space.beam, 1)?[0];
        let view = EventView {
            setup: self.plan.setup,
            beam_x: beam.x,
            beam_y: beam.y,
            layers: &self.plan.layers,
            configs: self.configs,
            grids: &self.read(&space.grids, sizes.grids)?,
            bins: &self.read(&space.bins, sizes.bins + 1)?,
            clusters: &self.read(&space.clusters, sizes.clusters)?,
            last_rofs: &[],
            dead_areas: self.part.frame.dead_areas,
            field: cast_slice(self.part.frame.field),
            reach: &self.read(&space.reach, sizes.rofs)?,
            vertices: &self.read(&space.vertices, self.room[Kind::Vertices])?,
        };
        let mut rows = self.read(&space.rows, sizes.clusters)?;
        rows.iter_mut().for_each(|row| *row += self.part.rows.start as u32);
        let tables = StageTables { view, rows: &rows, first_rof: self.part.rofs.start as u32 };
        observer.see(tables, stage(&items()?));
        Ok(())
    }

    fn length<T>(&self, list: List<T>) -> Result<u32> {
        self.word(&self.space.counts, list.length.slot)
    }

    fn read<T: Pod>(&self, buffer: &Buffer<T>, len: u32) -> Result<Vec<T>> {
        self.queue.stream().read(buffer, len as usize)
    }

    fn word(&self, buffer: &Buffer<u32>, place: u32) -> Result<u32> {
        Ok(self.read(buffer, place + 1)?[place as usize])
    }
}
