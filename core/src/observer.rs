//! How a back end shows what it makes on the way to its tracks.

use crate::data::Vertex;
use crate::finding::{Branch, Candidate, Cell, Tracklet};
use crate::index::EventView;
use crate::vertexing::Line;

/// What the indices in some items refer to.
#[derive(Clone, Copy)]
pub struct StageTables<'a> {
    /// The back end's own tables, as they stand.
    pub view: EventView<'a>,
    /// Each indexed cluster's position in the frame's columns.
    pub rows: &'a [u32],
    /// The place in the frame of the view's first readout frame.
    pub first_rof: u32,
}

/// Items that a stage has made. But for the lines, they may come in any order and in any pieces.
#[derive(Clone, Copy)]
pub enum StageOutput<'a> {
    /// All seeding lines of the view, in order of their middle clusters, before any readout frame is vetoed.
    /// Those whose `rof` is `NONE` are passed over.
    Lines(&'a [Line]),
    /// The vertices that the first pass points to.
    Seeds(&'a [Vertex]),
    /// The tracklets that start a seeding.
    Tracklets(&'a [Tracklet]),
    /// Cells of any level.
    Cells(&'a [Cell]),
    /// Fitted roads. Those that need no following may be left out, as they are candidates already.
    Roads(&'a [Branch]),
    /// What is offered to the selection.
    Candidates(&'a [Candidate]),
}

/// Receives the items of each stage, from any thread. A back end may wait for its device to show them.
pub trait Observer: Sync + core::fmt::Debug {
    /// Takes note of some items.
    fn see(&self, tables: StageTables, items: StageOutput);

    /// Forgets everything, as the frame is started again for lack of memory.
    fn forget(&self);
}
