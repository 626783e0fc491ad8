//! The columns of the result's tables. `docs/files.md` explains each.

use crate::backend::frame::FrameInfo;
use crate::base::error::Result;
use crate::result::Reconstruction;
use crate::result::distances::Distances;
use crate::result::labels::{Label, TruthLabels};
use crate::table::{Spares, Table, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use arrow_array::{ArrayRef, Float32Array, RecordBatch, new_null_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use itstrack_core::data;
use itstrack_core::data::{HitList, MAX_HITS, NONE, Track};
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The five track parameters, as the columns name them.
pub const PARAMETERS: [&str; 5] = ["y", "z", "sin_phi", "tan_lambda", "q_over_pt"];

/// The columns that come from the truth.
pub const LABELS: [&str; 3] = ["particle", "collision", "pure"];

/// Whether a column of a result holds whole numbers or truth values.
pub fn is_whole(column: &str) -> bool {
    let named =
        ["rof", "orbit", "bc", "time_from", "charge", "ndf", "vertex", "pass", "spans_rofs", "contributors"];
    let of_artefacts = ["seeding", "layer", "level", "ends_road", "track", "chip", "size", "last_rof"];
    let of_v0s = ["positive", "negative", "pdg", "hypothesis"];
    [&named[..], &of_artefacts, &of_v0s, &LABELS].iter().any(|names| names.contains(&column))
        || column.starts_with("cluster")
}

/// Opens a table of a result, or of the truth.
pub fn open(path: &Path) -> Result<Table> {
    Table::open(path, &|name| is_whole(name) || ["x", "y", "z", "px", "py"].contains(&name))
}

/// Named columns, each made from the same records when the table is finished.
pub struct Builder<'a, R> {
    records: &'a [R],
    columns: Vec<(String, Box<dyn Column<R> + 'a>)>,
    spares: Arc<Spares>,
}

/// The records that one thread takes at a time.
const PIECE_ROWS: usize = 1 << 12;
/// They are turned into columns this many at a time, so that they are fetched from memory only once.
const BLOCK_ROWS: usize = 256;

/// Fills a piece of a column, from this row of the piece on.
type Filler<'a, R> = Box<dyn FnMut(usize, &[R]) + Send + 'a>;

/// Takes the first `count` values off `rest`.
fn split_off<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    rest.split_off_mut(..count).expect("there is room for every record")
}

trait Column<R> {
    fn pieces(&mut self, rows: &[Range<usize>]) -> Vec<Filler<'_, R>>;
    fn finish(self: Box<Self>, spares: &Spares) -> ArrayRef;
}

/// The room for the values, and what makes one of a record.
impl<R, V: Value, F: Fn(&R) -> V + Sync> Column<R> for (Vec<V>, F) {
    fn pieces(&mut self, rows: &[Range<usize>]) -> Vec<Filler<'_, R>> {
        let (mut rest, value) = (&mut self.0[..], &self.1);
        let pieces = rows.iter().map(|rows| {
            let piece = split_off(&mut rest, rows.len());
            Box::new(move |first: usize, records: &[R]| {
                piece[first..].iter_mut().zip(records).for_each(|(own, record)| *own = value(record))
            }) as Filler<R>
        });
        pieces.collect()
    }

    fn finish(self: Box<Self>, spares: &Spares) -> ArrayRef {
        V::lent(self.0, spares)
    }
}

/// A column that is complete already.
impl<R> Column<R> for ArrayRef {
    fn pieces(&mut self, _: &[Range<usize>]) -> Vec<Filler<'_, R>> {
        Vec::new()
    }

    fn finish(self: Box<Self>, _: &Spares) -> ArrayRef {
        *self
    }
}

impl<'a, R: Sync> Builder<'a, R> {
    pub fn new(records: &'a [R]) -> Self {
        Builder { records, columns: Vec::new(), spares: Arc::default() }
    }

    pub fn column<V: Value>(&mut self, name: impl Into<String>, value: impl Fn(&R) -> V + Sync + Send + 'a) {
        self.columns.push((name.into(), Box::new((V::blank(self.records.len(), &self.spares), value))));
    }

    /// Completes the columns so far, in pieces with these `rows`. Each piece's records also go to its one of `others`.
    fn fill(&mut self, rows: &[Range<usize>], others: Vec<Filler<R>>) {
        let mut columns = std::mem::take(&mut self.columns);
        let mut pieces: Vec<_> = rows.iter().map(|rows| (&self.records[rows.clone()], Vec::new())).collect();
        for own in columns.iter_mut().map(|(_, column)| column.pieces(rows)).chain([others]) {
            pieces.iter_mut().zip(own).for_each(|((_, fillers), filler)| fillers.push(filler));
        }
        pieces.retain(|(_, fillers)| !fillers.is_empty());
        // Pieces may differ much in length.
        pieces.into_par_iter().with_max_len(1).for_each(|(records, mut fillers)| {
            for (nth, block) in records.chunks(BLOCK_ROWS).enumerate() {
                fillers.iter_mut().for_each(|fill| fill(nth * BLOCK_ROWS, block));
            }
        });
        for (name, column) in columns {
            self.columns.push((name, Box::new(column.finish(&self.spares))));
        }
    }

    /// Finishes the table, with nulls throughout the columns that are `unknown`.
    pub fn finish(mut self, unknown: impl Fn(&str) -> bool + Sync) -> RecordBatch {
        let count = self.records.len();
        let rows = (0..count).step_by(PIECE_ROWS).map(|first| first..count.min(first + PIECE_ROWS));
        self.fill(&rows.collect::<Vec<_>>(), Vec::new());
        let make = |(name, column): (String, Box<dyn Column<R> + 'a>)| {
            let (array, null) = (column.finish(&self.spares), unknown(&name));
            let array = if null { new_null_array(array.data_type(), array.len()) } else { array };
            // Frames of one run must have one schema, whether or not each has a track with no vertex.
            let nullable =
                null || array.null_count() > 0 || name.contains("vertex_dca") || name == "mean_size";
            (name, array, nullable)
        };
        let columns: Vec<_> = self.columns.into_iter().map(make).collect();
        RecordBatch::try_from_iter_with_nullable(columns).expect("every column has a value for each record")
    }

    /// The input's row of a position in the frame, or -1.
    pub fn cluster_column(
        &mut self,
        name: &str,
        info: &'a FrameInfo,
        position: impl Fn(&R) -> u32 + Sync + Send + 'a,
    ) {
        self.column(name, move |record| match position(record) {
            NONE => -1,
            position => info.row(position) as i32,
        });
    }

    /// The records' particles, if `result` has truth.
    pub fn particle_columns(
        &mut self,
        result: &Reconstruction,
        label: impl Fn(&R, &TruthLabels) -> Label + Sync,
    ) {
        if let Some(truth) = &result.truth {
            let labels = self.records.par_iter().map(|record| label(record, truth));
            self.label_columns("particle", labels.map(|label| (label.owner, label.pure)).unzip());
        }
    }

    /// The records' collisions, if they are known.
    pub fn collision_columns(&mut self, labels: Option<&[Label]>) {
        if let Some(labels) = labels {
            self.label_columns("collision", labels.iter().map(|label| (label.owner, label.pure)).unzip());
        }
    }

    fn label_columns(&mut self, name: &str, (owners, pure): (Vec<i64>, Vec<bool>)) {
        for (name, array) in [(name, Value::array(owners)), ("pure", Value::array(pure))] {
            self.columns.push((name.into(), Box::new(array)));
        }
    }

    pub fn rof_columns(&mut self, info: &'a FrameInfo, rof: fn(&R) -> u32) {
        self.column("rof", move |record| info.rof_numbers[rof(record) as usize] as i64);
        for (name, values) in &info.stamps {
            self.column(*name, move |record| values[rof(record) as usize]);
        }
    }

    pub fn covariance_columns(
        &mut self,
        prefix: &str,
        names: &[&str],
        element: impl Fn(&R, usize) -> f32 + Copy + Sync + Send + 'a,
    ) {
        let pairs = (0..names.len()).flat_map(|row| (0..=row).map(move |column| (names[column], names[row])));
        for (index, (first, second)) in pairs.enumerate() {
            self.column(format!("{prefix}cov_{first}_{second}"), move |record| element(record, index));
        }
    }
}

pub fn tracks(result: &Reconstruction) -> RecordBatch {
    let info = &*result.info;
    let mut table = Builder {
        spares: result.spares.upgrade().unwrap_or_default(),
        ..Builder::new(&result.output.tracks)
    };
    table.rof_columns(info, |track| track.rof);
    for layer in 0..info.detector.layer_count() as u32 {
        let name = format!("cluster{layer}");
        match (&info.hit_layers, &info.rows) {
            (None, None) => table.column(name, move |track| position_on(&track.hits, layer)),
            _ => table.cluster_column(&name, info, move |track| info.cluster_on(&track.hits, layer)),
        }
    }
    table.column("pt", |track| track.pt);
    table.column("eta", |track| track.eta);
    table.column("phi", |track| track.phi);
    table.column("charge", |track| track.charge as i8);
    table.column("dca_xy", |track| track.dca_xy);
    table.column("z", |track| track.inner.z);
    table.column("chi2", |track| track.chi2);
    table.column("ndf", |track| track.ndf as i32);
    table.column("vertex", |track| if track.vertex == NONE { -1 } else { track.vertex as i32 });
    table.column("pass", |track| track.pass as i32);
    table.column("spans_rofs", |track| track.spans_rofs != 0);
    state_columns(&mut table, "inner_", |track| &track.inner);
    if !result.settings.slim_tracks {
        table.covariance_columns("inner_", &PARAMETERS, |track, index| track.inner.covariance[index]);
        state_columns(&mut table, "outer_", |track| &track.outer);
        table.covariance_columns("outer_", &PARAMETERS, |track, index| track.outer.covariance[index]);
    }
    dca_columns(&mut table, result);
    if let Some(sizes) = result.mean_sizes() {
        let values: Float32Array = sizes.into_iter().map(|size| (!size.is_nan()).then_some(size)).collect();
        table.columns.push(("mean_size".into(), Box::new(Arc::new(values) as ArrayRef)));
    }
    table.particle_columns(result, |track, truth| truth.of(track.hits.as_slice()));
    let has_field = result.has_field();
    table.finish(|name| !has_field && (name == "pt" || name == "charge" || name.ends_with("q_over_pt")))
}

/// As [`data::cluster_on`], with -1 for none, and with no branch: holes come at random.
fn position_on(hits: &HitList, layer: u32) -> i32 {
    // Not every processor can count bits.
    const ONES: [u8; 1 << MAX_HITS] = {
        let (mut ones, mut bits) = ([0; 1 << MAX_HITS], 0_usize);
        while bits < ones.len() {
            (ones[bits], bits) = (bits.count_ones() as u8, bits + 1);
        }
        ones
    };
    let before = ONES[(hits.layers & ((1 << layer) - 1)) as usize % ONES.len()];
    (hits.clusters[usize::from(before).min(MAX_HITS - 1)] | (hits.layers >> layer & 1).wrapping_sub(1)) as i32
}

/// Adds the distances from the vertices, in the same pass over the tracks that fills the columns so far.
fn dca_columns(table: &mut Builder<Track>, result: &Reconstruction) {
    let names = ["vertex_dca_xy", "vertex_dca_z", "sigma_vertex_dca_xy", "sigma_vertex_dca_z"];
    let rows = table.records.len();
    let (mut columns, mut is_known) = (names.map(|_| f32::blank(rows, &table.spares)), vec![false; rows]);
    let (mut rest, mut rest_known) = (columns.each_mut().map(|column| &mut column[..]), &mut is_known[..]);
    let (vertices, pieces) = (result.centred_vertices(), result.pieces());
    let fillers = pieces.iter().map(|piece| {
        let (count, vertices, mut distances) = (piece.rows.len(), &vertices, None);
        let mut parts = rest.each_mut().map(|rest| split_off(rest, count));
        let is_known = split_off(&mut rest_known, count);
        Box::new(move |first: usize, tracks: &[Track]| {
            distances.get_or_insert_with(|| Distances::new(result.setup, vertices, piece)).add(tracks);
            let Some(distances) = distances.take_if(|_| first + tracks.len() == count) else { return };
            let mut nth = 0;
            distances.finish(|impact| {
                let values = impact.map_or([0.0; 4], |own| [own.xy, own.z, own.sigma_xy, own.sigma_z]);
                parts.iter_mut().zip(values).for_each(|(part, value)| part[nth] = value);
                is_known[nth] = impact.is_some();
                nth += 1;
            });
        }) as Filler<Track>
    });
    table.fill(&pieces.iter().map(|piece| piece.rows.clone()).collect::<Vec<_>>(), fillers.collect());
    let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows, |row| is_known[row]));
    for (name, values) in names.into_iter().zip(columns) {
        let values = f32::lent(values, &table.spares).as_primitive::<Float32Type>().values().clone();
        let array: ArrayRef = Arc::new(Float32Array::new(values, Some(nulls.clone())));
        table.columns.push((name.into(), Box::new(array)));
    }
}

fn state_columns<'a>(
    table: &mut Builder<'a, Track>,
    prefix: &str,
    state: impl Fn(&Track) -> &data::Parameters + Copy + Sync + Send + 'a,
) {
    table.column(format!("{prefix}alpha"), move |track| state(track).alpha);
    table.column(format!("{prefix}x"), move |track| state(track).x);
    let [y, z, sin_phi, tan_lambda, q_over_pt] = PARAMETERS.map(|name| format!("{prefix}{name}"));
    table.column(y, move |track| state(track).y);
    table.column(z, move |track| state(track).z);
    table.column(sin_phi, move |track| state(track).sin_phi);
    table.column(tan_lambda, move |track| state(track).tan_lambda);
    table.column(q_over_pt, move |track| state(track).q_over_pt);
}

pub fn hits(result: &Reconstruction) -> RecordBatch {
    let hits: Vec<_> = result.hits().collect();
    let mut table = Builder::new(&hits);
    table.column("track", |hit| hit.track as i32);
    table.column("cluster", |hit| hit.cluster as i32);
    table.finish(|_| false)
}

pub fn vertices(result: &Reconstruction) -> RecordBatch {
    let mut table = Builder::new(&result.output.vertices);
    table.rof_columns(&result.info, |vertex| vertex.rof);
    table.column("x", |vertex| vertex.x);
    table.column("y", |vertex| vertex.y);
    table.column("z", |vertex| vertex.z);
    table.covariance_columns("", &["x", "y", "z"], |vertex, index| vertex.covariance[index]);
    table.column("contributors", |vertex| vertex.contributors as i32);
    table.column("chi2", |vertex| vertex.chi2);
    table.collision_columns(result.truth.as_ref().and_then(|truth| truth.vertices.as_deref()));
    table.finish(|_| false)
}
