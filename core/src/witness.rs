//! How a back end shows what it makes on the way to its tracks.

use crate::branch::Branch;
use crate::cells::Cell;
use crate::lines::Line;
use crate::results::Vertex;
use crate::scene::Scene;
use crate::selection::Candidate;
use crate::tracklets::Tracklet;

/// What the indices in some items refer to.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The back end's own tables, as they stand.
    pub scene: Scene<'a>,
    /// Each indexed cluster's position in the frame's columns.
    pub rows: &'a [u32],
    /// The place in the frame of the scene's first readout frame.
    pub first_rof: u32,
}

/// Items that a stage has made. But for the lines, they may come in any order and in any pieces.
#[derive(Clone, Copy)]
pub enum Made<'a> {
    /// All seeding lines of the scene, in order of their middle clusters, before any readout frame is vetoed.
    /// Those whose `rof` is `NONE` are passed over.
    Lines(&'a [Line]),
    /// The vertices that the first pass points to.
    Seeds(&'a [Vertex]),
    /// The tracklets that start a route.
    Tracklets(&'a [Tracklet]),
    /// Cells of any level.
    Cells(&'a [Cell]),
    /// Fitted roads. Those that need no following may be left out, as they are candidates already.
    Roads(&'a [Branch]),
    /// What is offered to the selection.
    Candidates(&'a [Candidate]),
}

/// Is shown the items of each stage, from any thread. A back end may wait for its device to show them.
pub trait Witness: Sync + core::fmt::Debug {
    /// Takes note of some items.
    fn see(&self, view: View, made: Made);

    /// Forgets everything, as the frame is started again for lack of memory.
    fn forget(&self);
}
