//! The loops that give the tracks' distances from their vertices. They take a piece of the tracks at a time, which
//! stays in the cache, and keep each quantity in an array of its own, so that the arithmetic is vectorised.

use itstrack_core::config::Setup;
use itstrack_core::data::{Track, Vertex};
use itstrack_core::math::Direction;
use itstrack_core::vertexing::{
    Impact, Line, LineTerms, SUM_TERMS, Sums, add_sums, contributes, impact_of, line_of_track, line_terms,
    no_sums, solve_vertex, sums_of_terms, usual_cuts,
};
use std::array::from_fn;
use std::ops::Range;

/// The fewest tracks in a piece, unless it is the last.
const PIECE: usize = 1 << 10;
/// The tracks that go through the vectorised loops together.
const BLOCK: usize = 64;

/// A run of tracks that has all the tracks of its vertices.
pub struct Piece {
    pub rows: Range<usize>,
    /// They include those of its tracks.
    vertices: Range<usize>,
}

/// Cuts tracks that have these `links` to so many `vertices` into pieces.
pub fn pieces(links: impl ExactSizeIterator<Item = u32>, vertices: usize) -> Vec<Piece> {
    let count = links.len();
    let mut spans: Vec<_> = (0..=vertices).map(|vertex| (usize::MAX, 0, vertex)).collect();
    for (row, vertex) in links.enumerate() {
        // The spare span at the end saves a branch that could not be foreseen.
        let (first, end, _) = &mut spans[vertices.min(vertex as usize)];
        (*first, *end) = (row.min(*first), row + 1);
    }
    spans.pop();
    spans.sort_unstable();
    let (mut spans, mut pieces, mut start) = (spans.into_iter().peekable(), Vec::new(), 0);
    while start < count {
        let (mut end, mut least, mut beyond) = (count.min(start + PIECE), vertices, 0);
        while let Some((_, own_end, vertex)) = spans.next_if(|&(first, ..)| first < end) {
            (end, least, beyond) = (end.max(own_end), least.min(vertex), beyond.max(vertex + 1));
        }
        pieces.push(Piece { rows: start..end, vertices: least.min(beyond)..beyond });
        start = end;
    }
    pieces
}

/// Takes in the tracks of one piece, and then gives their distances.
pub struct Distances<'a> {
    setup: Setup,
    /// All of the frame's, measured from the beam line.
    vertices: &'a [Vertex],
    piece: &'a Piece,
    /// The sums of each of the piece's vertices.
    totals: Vec<Sums>,
    blocks: Vec<Block>,
}

#[derive(Clone)]
struct Block {
    count: usize,
    /// Each track's own vertex, as in [`Track`].
    links: [u32; BLOCK],
    /// What it adds to the fit of that.
    sums: [Sums; BLOCK],
    /// Whether there is a vertex to measure from.
    is_known: [bool; BLOCK],
    vertices: Vertices,
    lines: Lines,
    /// Of y and z.
    variances: [[f32; BLOCK]; 2],
}

impl<'a> Distances<'a> {
    pub fn new(setup: Setup, vertices: &'a [Vertex], piece: &'a Piece) -> Self {
        let totals = vec![no_sums(); piece.vertices.len()];
        let blocks = Vec::with_capacity(piece.rows.len().div_ceil(BLOCK));
        Distances { setup, vertices, piece, totals, blocks }
    }

    /// The place of a vertex among the totals; one beyond them for `NONE`.
    fn place(&self, link: u32) -> usize {
        (link as usize).wrapping_sub(self.piece.vertices.start)
    }

    /// Takes the piece's next tracks.
    pub fn add(&mut self, tracks: &[Track]) {
        let (mut block, mut terms) = (Block::EMPTY, [[0.0; BLOCK]; SUM_TERMS]);
        for tracks in tracks.chunks(BLOCK) {
            block.count = tracks.len();
            for (nth, track) in tracks.iter().enumerate() {
                let line = line_of_track(self.setup, *track);
                let vertex =
                    self.vertices.get(track.vertex as usize).or_else(|| nearest(self.vertices, line));
                (block.links[nth], block.is_known[nth]) = (track.vertex, vertex.is_some());
                vertex.inspect(|vertex| block.vertices.set(nth, vertex));
                block.lines.set(nth, line);
                set(&mut block.variances, nth, [track.inner.covariance[0], track.inner.covariance[2]]);
            }
            block.terms(&mut terms);
            for nth in 0..tracks.len() {
                let [values @ .., counts] = get(&terms, nth);
                let sums = if counts == 0.0 { no_sums() } else { sums_of_terms(LineTerms { values }) };
                block.sums[nth] = sums;
                let place = self.place(block.links[nth]);
                if let Some(total) = self.totals.get_mut(place) {
                    *total = add_sums(*total, sums);
                }
            }
            self.blocks.push(block.clone());
        }
    }

    /// Hands `take` each track's distance in turn, once all have been added.
    pub fn finish(mut self, mut take: impl FnMut(Option<Impact>)) {
        let mut impacts = [[0.0; BLOCK]; 4];
        for block in &mut std::mem::take(&mut self.blocks) {
            for nth in 0..block.count {
                let Some(total) = self.totals.get(self.place(block.links[nth])) else { continue };
                let terms = from_fn(|term| total.terms[term].wrapping_sub(block.sums[nth].terms[term]));
                let of_others = solve_vertex(self.setup, block.vertices.get(nth), Sums { terms });
                block.vertices.set(nth, &of_others);
                block.is_known[nth] = of_others.contributors > 0;
            }
            block.impacts(&mut impacts);
            for nth in 0..block.count {
                let [xy, z, sigma_xy, sigma_z] = get(&impacts, nth);
                take(block.is_known[nth].then_some(Impact { xy, z, sigma_xy, sigma_z }));
            }
        }
    }
}

/// The vertex of the line's readout frame that is nearest to it in z.
fn nearest(vertices: &[Vertex], line: Line) -> Option<&Vertex> {
    let from_here = &vertices[vertices.partition_point(|vertex| vertex.rof < line.rof)..];
    let own = from_here.iter().take_while(|vertex| vertex.rof == line.rof);
    own.min_by(|a, b| (a.z - line.z).abs().total_cmp(&(b.z - line.z).abs()))
}

impl Block {
    const EMPTY: Block = Block {
        count: 0,
        links: [0; BLOCK],
        sums: [Sums { terms: [0; SUM_TERMS] }; BLOCK],
        is_known: [false; BLOCK],
        vertices: Vertices([[0.0; BLOCK]; _]),
        lines: Lines([[0.0; BLOCK]; _]),
        variances: [[0.0; BLOCK]; _],
    };

    /// Each line's terms, and last 1 if they count.
    #[inline(never)]
    fn terms(&self, [values @ .., counts]: &mut [[f32; BLOCK]; SUM_TERMS]) {
        for (nth, counts) in counts.iter_mut().enumerate() {
            let (line, vertex) = (self.lines.get(nth), self.vertices.get(nth));
            set(values, nth, line_terms(usual_cuts(), line, vertex).values);
            *counts = if contributes(usual_cuts(), line, vertex) { 1.0 } else { 0.0 };
        }
    }

    #[inline(never)]
    fn impacts(&self, into: &mut [[f32; BLOCK]; 4]) {
        for nth in 0..BLOCK {
            let Impact { xy, z, sigma_xy, sigma_z } =
                impact_of(self.lines.get(nth), get(&self.variances, nth), self.vertices.get(nth));
            set(into, nth, [xy, z, sigma_xy, sigma_z]);
        }
    }
}

/// The lines of a block, without their readout frames.
#[derive(Clone)]
struct Lines([[f32; BLOCK]; 7]);

impl Lines {
    #[inline(always)]
    fn set(&mut self, nth: usize, line: Line) {
        let Line { rof: _, direction, tan_lambda, dca, z, variance_dca, variance_z } = line;
        set(&mut self.0, nth, [direction.cos, direction.sin, tan_lambda, dca, z, variance_dca, variance_z]);
    }

    #[inline(always)]
    fn get(&self, nth: usize) -> Line {
        let [cos, sin, tan_lambda, dca, z, variance_dca, variance_z] = get(&self.0, nth);
        Line { rof: 0, direction: Direction { cos, sin }, tan_lambda, dca, z, variance_dca, variance_z }
    }
}

/// The positions and covariances of a block's vertices.
#[derive(Clone)]
struct Vertices([[f32; BLOCK]; 9]);

impl Vertices {
    #[inline(always)]
    fn set(&mut self, nth: usize, &Vertex { x, y, z, covariance: [xx, xy, yy, xz, yz, zz], .. }: &Vertex) {
        set(&mut self.0, nth, [x, y, z, xx, xy, yy, xz, yz, zz]);
    }

    #[inline(always)]
    fn get(&self, nth: usize) -> Vertex {
        let [x, y, z, covariance @ ..] = get(&self.0, nth);
        Vertex { rof: 0, x, y, z, covariance, contributors: 0, chi2: 0.0 }
    }
}

#[inline(always)]
fn set<const N: usize>(arrays: &mut [[f32; BLOCK]; N], nth: usize, values: [f32; N]) {
    for part in 0..N {
        arrays[part][nth] = values[part];
    }
}

#[inline(always)]
fn get<const N: usize>(arrays: &[[f32; BLOCK]; N], nth: usize) -> [f32; N] {
    let mut values = [0.0; N];
    for part in 0..N {
        values[part] = arrays[part][nth];
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use bytemuck::Zeroable;
    use itstrack_core::data::NONE;
    use itstrack_core::vertexing::track_sums;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn each_distance_is_from_the_vertex_of_all_the_other_tracks() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let setup = Setup { beam_width: 0.01, ..Setup::zeroed() };
        let covariance = [1e-6, 0.0, 1e-6, 0.0, 0.0, 1e-6];
        let vertices = [1.0, 2.0, 3.0, 4.0].map(|z| Vertex { z, covariance, ..Vertex::zeroed() });
        // The last vertex has one track. Every seventh has no vertex, and some lie too far away to count.
        let track = |row: usize| {
            let (mut track, own) = (Track::zeroed(), row / 700);
            (track.vertex, track.ndf) = (if row % 7 == 3 { NONE } else { own as u32 }, 9);
            (track.phi, track.dca_xy) = (random.random_range(-3.0..3.0), random.random_range(-0.06..0.06));
            track.inner.z = vertices[own].z + random.random_range(-0.02..0.02);
            (track.inner.tan_lambda, track.inner.covariance) = (random.random_range(-1.0..1.0), [1e-4; 15]);
            track
        };
        let tracks: Vec<Track> = (0..2101).map(track).collect();
        let parts = |own: Impact| [own.xy, own.z, own.sigma_xy, own.sigma_z];

        let mut found = Vec::new();
        for piece in pieces(tracks.iter().map(|track| track.vertex), vertices.len()) {
            let mut distances = Distances::new(setup, &vertices, &piece);
            tracks[piece.rows.clone()].chunks(100).for_each(|tracks| distances.add(tracks));
            distances.finish(|impact| found.push(impact.map(parts)));
        }

        let mut totals = [no_sums(); 4];
        for track in tracks.iter().filter(|track| track.vertex != NONE) {
            let own = track.vertex as usize;
            totals[own] = add_sums(totals[own], track_sums(line_of_track(setup, *track), vertices[own]));
        }
        let expected = tracks.iter().enumerate().map(|(row, &track)| {
            let (line, own) = (line_of_track(setup, track), row / 700);
            let vertex = match track.vertex {
                NONE => vertices[own],
                _ => {
                    let terms =
                        from_fn(|term| totals[own].terms[term] - track_sums(line, vertices[own]).terms[term]);
                    Some(solve_vertex(setup, vertices[own], Sums { terms }))
                        .filter(|others| others.contributors > 0)?
                }
            };
            Some(parts(impact_of(line, [1e-4; 2], vertex)))
        });
        assert_eq!(found.iter().flatten().count(), tracks.len() - 1);
        assert!(expected.eq(found));
    }

    #[test]
    fn no_piece_parts_the_tracks_of_a_vertex_even_where_vertices_interleave() {
        let mut links = vec![NONE; 6 * PIECE];
        for (vertex, rows) in [(2, [5, PIECE + 9]), (0, [PIECE + 3, 2 * PIECE]), (3, [4 * PIECE, 5 * PIECE])]
        {
            rows.into_iter().for_each(|row| links[row] = vertex);
        }
        let ends = [0, 2 * PIECE + 1, 3 * PIECE + 1, 5 * PIECE + 1, 6 * PIECE];
        let expected: Vec<_> = ends.windows(2).map(|ends| ends[0]..ends[1]).collect();
        let found = pieces(links.into_iter(), 4);
        assert_eq!(found[0].vertices, 0..3);
        assert_eq!(found.into_iter().map(|piece| piece.rows).collect::<Vec<_>>(), expected);
    }
}
