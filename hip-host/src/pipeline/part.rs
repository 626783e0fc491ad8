//! The readout frames that are on the device together, and what the host works out for them.

use bytemuck::Zeroable;
use itstrack_core::config::SeedConfig;
use itstrack_core::data::{Frame, NONE, RofRange, Vertex};
use itstrack_core::observer::Observer;
use itstrack_core::plan::{Plan, SKIPPED, Step};
use itstrack_core::vertexing::{Beam, beam_share};
use std::ops::Range;

/// How far the chain is run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Goal {
    /// To the lines that the beam is fitted to, for a frame that is split.
    BeamLines,
    #[default]
    Tracks,
}

/// Some readout frames that share no track with the others, numbered from 0. Mostly they are the whole frame.
#[derive(Clone)]
pub struct Part<'a> {
    pub plan: &'a Plan,
    pub frame: Frame<'a>,
    pub goal: Goal,
    /// Who is to be shown the items of each stage, if anyone.
    pub observer: Option<&'a dyn Observer>,
    /// Their places in the frame.
    pub rofs: Range<usize>,
    /// The places of their clusters there.
    pub rows: Range<usize>,
    pub rof_starts: Vec<u32>,
    /// Where each starts among the pixels or compact clusters, if the frame has such.
    pub item_starts: Vec<u32>,
    pub reach: Vec<RofRange>,
    /// 1 for each whose number is the next after that of the one before.
    pub follows: Vec<u32>,
    /// The step from which each starts nothing.
    pub stops: Vec<u32>,
    pub configs: Vec<SeedConfig>,
    pub beam: [Beam; 1],
    /// The most clusters of one readout frame that start a line for the beam.
    pub beam_share: [u32; 1],
    pub known_vertices: Vec<Vertex>,
}

impl<'a> Part<'a> {
    pub fn new(plan: &'a Plan, frame: Frame<'a>, rofs: Range<usize>, goal: Goal) -> Self {
        let (rows, first) = (frame.rows_of(rofs.clone()), rofs.start as u32);
        let known = (first..rofs.end as u32).flat_map(|rof| plan.known_vertices(frame, rof));
        let [x, y] = plan.beam.unwrap_or_default();
        Part {
            rof_starts: frame.rof_starts[rofs.start..=rofs.end]
                .iter()
                .map(|row| row - rows.start as u32)
                .collect(),
            item_starts: frame.readout.map_or(&[][..], |readout| readout.starts).to_vec(),
            reach: plan.reach_within(frame, rofs.clone()).collect(),
            follows: frame.follows(rofs.clone()).collect(),
            stops: (first..rofs.end as u32).map(|rof| frame.stop_of(rof)).collect(),
            configs: plan.configs().collect(),
            beam: [Beam { x, y, lines: 0 }],
            beam_share: [beam_share(frame.rof_numbers.len() as u32)],
            known_vertices: known.map(|vertex| Vertex { rof: vertex.rof - first, ..vertex }).collect(),
            plan,
            frame,
            goal,
            observer: None,
            rofs,
            rows,
        }
    }

    /// The same with tables for so many readout frames and known vertices. Those that are added are empty and
    /// skipped, and belong to no readout frame.
    pub fn padded(&self, rofs: usize, known_vertices: usize) -> Self {
        let mut part = self.clone();
        for starts in [&mut part.rof_starts, &mut part.item_starts] {
            if let Some(&end) = starts.last() {
                starts.resize(rofs + 1, end);
            }
        }
        part.reach.resize(rofs, SKIPPED);
        part.follows.resize(rofs, 0);
        part.stops.resize(rofs, NONE);
        part.known_vertices.resize(known_vertices, Vertex { rof: NONE, ..Vertex::zeroed() });
        part
    }

    /// The plan's steps, as far as they serve its goal.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.plan
            .steps()
            .filter(|&step| self.goal == Goal::Tracks || matches!(step, Step::Cluster | Step::Beam))
    }

    pub fn is_whole(&self) -> bool {
        self.rofs.len() == self.frame.rof_numbers.len()
    }

    /// Its share of a column of the frame, which may be absent.
    pub fn column<T>(&self, all: &'a [T]) -> &'a [T] {
        all.get(self.rows.clone()).unwrap_or_default()
    }

    /// The readout frame, nearest to half of its clusters, before which it can be split.
    pub fn middle(&self) -> Option<usize> {
        let Part { frame, rofs, rows, .. } = self;
        let places = (rofs.start + 1..rofs.end).filter(|&rof| frame.is_apart(rof, self.plan.setup.delta_rof));
        places.min_by_key(|&rof| (frame.rof_starts[rof] as usize).abs_diff(rows.start + rows.len() / 2))
    }
}
