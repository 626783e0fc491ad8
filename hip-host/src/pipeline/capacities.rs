//! How much room the lists have whose length cannot be known beforehand.

use super::{
    part::Goal,
    sizes::{MOST_ITEMS, Sizes, checked_count},
};
use crate::Result;
use itstrack_core::data::MAX_HITS;
use std::ops::Index;

/// The first pass sees all clusters, and its lists are several times as long as those of the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passes {
    First,
    Later,
}

impl Passes {
    pub fn with(pass: u32) -> Passes {
        if pass == 0 { Passes::First } else { Passes::Later }
    }
}

/// A kind of list. All lists of a kind have the same room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Vertices,
    Tracks,
    Pairs,
    V0s,
    Openings(Passes),
    Tracklets(Passes),
    RoadEnds(Passes),
    Branches(Passes),
    Candidates(Passes),
    /// The cells of one level, counted from 0.
    Cells(Passes, usize),
}

const LEVELS: usize = MAX_HITS - 2;

impl Kind {
    const COUNT: usize = 9 + LEVELS;

    /// Its place in [`Capacities`], its name, and a first guess of its items for 64 clusters.
    fn facts(self) -> (usize, &'static str, u64) {
        match self {
            Kind::Vertices => (0, "vertices", 0),
            Kind::Tracks => (1, "tracks", 9),
            Kind::Pairs => (2, "pairs of tracks", 1),
            Kind::V0s => (3, "V0s", 1),
            Kind::Openings(_) => (4, "searches for tracklets", 64),
            Kind::Tracklets(_) => (5, "tracklets", 64),
            Kind::RoadEnds(_) => (6, "roads", 32),
            Kind::Branches(_) => (7, "branches", 16),
            Kind::Candidates(_) => (8, "candidates", 16),
            Kind::Cells(_, level) => (9 + level, "cells", 32),
        }
    }

    fn passes(self) -> Passes {
        use Kind::*;
        match self {
            Vertices | Tracks | Pairs | V0s => Passes::First,
            Openings(passes) | Tracklets(passes) | RoadEnds(passes) | Branches(passes) => passes,
            Candidates(passes) | Cells(passes, _) => passes,
        }
    }

    /// Those that hold one slice of a pass, with so many levels of cells.
    fn of_slice(passes: Passes, levels: usize) -> impl Iterator<Item = Kind> {
        let lists =
            [Kind::Openings, Kind::Tracklets, Kind::RoadEnds, Kind::Branches].map(|kind| kind(passes));
        lists.into_iter().chain((0..levels).map(move |level| Kind::Cells(passes, level)))
    }
}

/// The room of each kind of list. It only grows, unless it is trimmed.
#[derive(Clone, PartialEq, Eq)]
pub struct Capacities {
    /// For the first pass and for the later ones. Until it is trimmed they share one, which spares attempts.
    rooms: Vec<[u32; Kind::COUNT]>,
    /// The room is guessed for frames of this many clusters or more.
    guessed_from: u32,
}

impl Capacities {
    /// Room that follows from each frame's size, which spares most frames from being redone.
    pub fn guessing() -> Capacities {
        Capacities { guessed_from: 0, ..Capacities::least() }
    }

    pub fn least() -> Capacities {
        Capacities { rooms: vec![[1; Kind::COUNT]], guessed_from: u32::MAX }
    }

    /// An eighth more than the lengths of a frame's lists. Only a frame of twice its size is guessed at again.
    pub fn trimmed_to(lengths: impl Iterator<Item = (Kind, u32)>, clusters: u32) -> Capacities {
        let mut capacities =
            Capacities { rooms: vec![[1; Kind::COUNT]; 2], guessed_from: clusters.saturating_mul(2) };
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
            let of_passes = [Passes::First, Passes::Later]
                .into_iter()
                .flat_map(|passes| Kind::of_slice(passes, sizes.levels).chain([Kind::Candidates(passes)]));
            let of_v0s = [Kind::Pairs, Kind::V0s].into_iter().filter(|_| sizes.has_v0s);
            for kind in of_passes.chain([Kind::Tracks]).chain(of_v0s) {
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
        checked_count(self.cells_before(kind.passes(), LEVELS), "cells")?;
        Ok(true)
    }

    /// Halves the room of the lists that hold one slice of a pass.
    pub fn halve_search(&mut self) {
        for room in &mut self.rooms {
            for (place, ..) in Kind::of_slice(Passes::First, LEVELS).map(Kind::facts) {
                room[place] = room[place].div_ceil(2);
            }
        }
    }

    /// Where the cells of `level` start in the array of all cells.
    pub fn cells_before(&self, passes: Passes, level: usize) -> u64 {
        (0..level).map(|level| u64::from(self[Kind::Cells(passes, level)])).sum()
    }

    /// The room for the candidates of any pass.
    pub fn most_candidates(&self) -> u32 {
        self[Kind::Candidates(Passes::First)].max(self[Kind::Candidates(Passes::Later)])
    }

    fn room_of(&self, kind: Kind) -> usize {
        (kind.passes() as usize).min(self.rooms.len() - 1)
    }

    fn raise(&mut self, kind: Kind, count: u64) {
        let (which, count) = (self.room_of(kind), (count.min(MOST_ITEMS) as u32).max(self[kind]));
        self.rooms[which][kind.facts().0] = count;
    }
}

impl Index<Kind> for Capacities {
    type Output = u32;

    fn index(&self, kind: Kind) -> &u32 {
        &self.rooms[self.room_of(kind)][kind.facts().0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saturated_count_is_refused_by_name() {
        let refusal =
            Capacities::least().fit(Kind::Tracklets(Passes::First), 1 << 31).unwrap_err().to_string();
        assert!(refusal.contains("over 2147483647 tracklets"), "{refusal}");
    }

    #[test]
    fn cells_that_fit_level_by_level_but_not_together_are_refused() {
        let mut capacities = Capacities::least();
        assert_eq!(capacities.fit(Kind::Cells(Passes::First, 0), 1 << 30), Ok(true));
        assert!(capacities.fit(Kind::Cells(Passes::First, 1), 1 << 30).is_err());
    }
}
