//! Showing a frame's observer what the kernels have made. Without one, nothing here touches the device.

use super::{capacities::Kind, chain::Chain};
use crate::{Buffer, Result};
use bytemuck::{Pod, cast_slice};
use itstrack_core::finding::Branch;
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

    /// Shows the branches that roads have made. They are stored in groups, word by word.
    pub fn show_roads(&self, list: List<Branch>, buffer: &Buffer<Branch>) -> Result<()> {
        const GROUP: usize = BRANCH_GROUP as usize;
        self.show_items(
            |all| StageOutput::Roads(all),
            || {
                let length = self.length(list)?;
                let stored = self.read(buffer, length.next_multiple_of(BRANCH_GROUP))?;
                let branches = stored.chunks(GROUP).flat_map(|group| {
                    let words: &[u32] = cast_slice(group);
                    (0..GROUP).flat_map(move |nth| words[nth..].iter().step_by(GROUP).copied())
                });
                Ok(cast_slice(&branches.collect::<Vec<_>>())[..length as usize].to_vec())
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
