//! How much room the lists have whose length cannot be known beforehand.

use super::{
    part::Goal,
    sizes::{MOST_ITEMS, Sizes, checked_count},
};
use crate::Result;
use itstrack_core::data::MAX_HITS;
use std::ops::Index;

/// A kind of list. All lists of a kind have the same room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Vertices,
    Openings,
    Tracklets,
    RoadEnds,
    Branches,
    Candidates,
    Tracks,
    Pairs,
    V0s,
    /// The cells of one level, counted from 0.
    Cells(usize),
}

const LEVELS: usize = MAX_HITS - 2;

impl Kind {
    const COUNT: usize = 9 + LEVELS;

    /// Its place in [`Capacities`], its name, and a first guess of its items for 64 clusters.
    fn facts(self) -> (usize, &'static str, u64) {
        match self {
            Kind::Vertices => (0, "vertices", 0),
            Kind::Openings => (1, "searches for tracklets", 64),
            Kind::Tracklets => (2, "tracklets", 64),
            Kind::RoadEnds => (3, "roads", 32),
            Kind::Branches => (4, "branches", 16),
            Kind::Candidates => (5, "candidates", 16),
            Kind::Tracks => (6, "tracks", 9),
            Kind::Pairs => (7, "pairs of tracks", 1),
            Kind::V0s => (8, "V0s", 1),
            Kind::Cells(level) => (9 + level, "cells", 32),
        }
    }
}

/// The room of each kind of list. It only grows, unless it is trimmed.
#[derive(Clone, PartialEq, Eq)]
pub struct Capacities {
    room: [u32; Kind::COUNT],
    /// The room is guessed for frames of this many clusters or more.
    guessed_from: u32,
}

impl Capacities {
    /// Room that follows from each frame's size, which spares most frames from being redone.
    pub fn guessing() -> Capacities {
        Capacities { guessed_from: 0, ..Capacities::least() }
    }

    pub fn least() -> Capacities {
        Capacities { room: [1; Kind::COUNT], guessed_from: u32::MAX }
    }

    /// An eighth more than the lengths of a frame's lists. Only a frame of twice its size is guessed at again.
    pub fn trimmed_to(lengths: impl Iterator<Item = (Kind, u32)>, clusters: u32) -> Capacities {
        let mut capacities = Capacities { guessed_from: clusters.saturating_mul(2), ..Capacities::least() };
        for (kind, length) in lengths {
            capacities.raise(kind, u64::from(length) + u64::from(length / 8) + 64);
        }
        capacities
    }

    /// The room with which to try a frame first.
    pub fn for_frame(&self, sizes: Sizes) -> Capacities {
        let mut capacities = self.clone();
        capacities.raise(Kind::Vertices, sizes.known_vertices.into());
        if sizes.clusters >= self.guessed_from && sizes.goal == Goal::Tracks {
            capacities
                .raise(Kind::Vertices, u64::from(sizes.clusters / 64).min(8 * u64::from(sizes.rofs)) + 64);
            let others = [
                Kind::Openings,
                Kind::Tracklets,
                Kind::RoadEnds,
                Kind::Branches,
                Kind::Candidates,
                Kind::Tracks,
            ];
            let of_v0s = [Kind::Pairs, Kind::V0s].into_iter().filter(|_| sizes.has_v0s);
            for kind in others.into_iter().chain(of_v0s).chain((0..sizes.levels).map(Kind::Cells)) {
                capacities.raise(kind, u64::from(sizes.clusters) * kind.facts().2 / 64);
            }
        }
        capacities
    }

    /// Makes room for `count` items, and a margin for the frames to come. Tells whether there was too little.
    pub fn fit(&mut self, kind: Kind, count: u32) -> Result<bool> {
        if count <= self[kind] {
            return Ok(false);
        }
        let count = u64::from(checked_count(count.into(), kind.facts().1)?);
        self.raise(kind, count + count / 4);
        checked_count(self.cells_before(LEVELS), "cells")?;
        Ok(true)
    }

    /// Halves the room of the lists that hold one slice of a pass.
    pub fn halve_search(&mut self) {
        let lists = [Kind::Openings, Kind::Tracklets, Kind::RoadEnds, Kind::Branches];
        for kind in lists.into_iter().chain((0..LEVELS).map(Kind::Cells)) {
            self.room[kind.facts().0] = self[kind].div_ceil(2);
        }
    }

    /// Where the cells of `level` start in the array of all cells.
    pub fn cells_before(&self, level: usize) -> u64 {
        (0..level).map(|level| u64::from(self[Kind::Cells(level)])).sum()
    }

    fn raise(&mut self, kind: Kind, count: u64) {
        let room = &mut self.room[kind.facts().0];
        *room = (count.min(MOST_ITEMS) as u32).max(*room);
    }
}

impl Index<Kind> for Capacities {
    type Output = u32;

    fn index(&self, kind: Kind) -> &u32 {
        &self.room[kind.facts().0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saturated_count_is_refused_by_name() {
        let refusal = Capacities::least().fit(Kind::Tracklets, 1 << 31).unwrap_err().to_string();
        assert!(refusal.contains("over 2147483647 tracklets"), "{refusal}");
    }

    #[test]
    fn cells_that_fit_level_by_level_but_not_together_are_refused() {
        let mut capacities = Capacities::least();
        assert_eq!(capacities.fit(Kind::Cells(0), 1 << 30), Ok(true));
        assert!(capacities.fit(Kind::Cells(1), 1 << 30).is_err());
    }
}
