//! Which readout frames are searched together.

use crate::execution::job::Job;
use crate::index::Index;
use crate::vertexing::vertices::Vertices;
use bytemuck::{Zeroable, cast};
use itstrack_core::data::Stage;
use itstrack_core::finding::{SPILL_SAMPLE, Spill, is_dense, spill_of};
use rayon::prelude::*;

/// Where the sampled tracks of each readout frame go on.
pub fn find_spills(job: Job, index: &Index, vertices: &Vertices) -> Vec<Spill> {
    let view = index.view(job, &vertices.all);
    let of_rof = |rof: u32| {
        let _watch = job.timer.stopwatch(Stage::Index);
        let (own, neighbours) = (vertices.within(rof..rof + 1), index.neighbours[rof as usize]);
        let sample = 0..if is_dense(view, rof) { SPILL_SAMPLE } else { 0 };
        sample.map(|nth| spill_of(view, rof, nth, neighbours, own.start, own.end)).fold(Spill::zeroed(), add)
    };
    (0..index.reach.len() as u32).into_par_iter().map(of_rof).collect()
}

fn add(a: Spill, b: Spill) -> Spill {
    let [a, b]: [[u32; 5]; 2] = cast([a, b]);
    cast::<[u32; 5], Spill>(std::array::from_fn(|word| a[word] + b[word]))
}
