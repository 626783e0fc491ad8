//! A first detector file, from the clusters that a detector has recorded.

use super::names::Role;
use super::{ReadOptions, Rows, place, set::Set};
use crate::base::error::{Error, Result};
use crate::base::stored::FORMAT_VERSION;
use crate::geometry::detector::Detector;
use std::collections::BTreeMap;
use std::path::Path;

/// Without a layer column, a gap of this share of the radius parts two layers.
const LAYER_GAP: f32 = 0.07;
/// A cylinder's radii spread over less than this share of their mean, and so do a disc's z.
const MAX_SPREAD: f32 = 0.2;
/// Without a layer column, a disc shows as this many times more clusters within this distance in z (cm) than
/// there are on either side, and as so many at least.
const DISC_EXCESS: usize = 3;
const DISC_DEPTH: f32 = 0.7;
const MIN_DISC_CLUSTERS: usize = 30;
/// Two discs at one z are parted by a gap of this share of the radius, if chance would leave none as wide in so many
/// clusters; and a disc is wider than this share of its radius.
const DISC_GAP: f32 = 0.04;
const CHANCE_GAP: f32 = 25.0;
const MIN_DISC_WIDTH: f32 = 0.12;
/// A group with less than this share of the clusters is strays, as a cylinder and as a disc.
const MIN_SHARE: f32 = 0.002;
const MIN_DISC_SHARE: f32 = 0.0005;
/// No silicon barrel is larger than this, so such a file is not in cm (cm).
const MAX_RADIUS: f32 = 150.0;

/// The radius and z of a layer's clusters, and the volume and layer ids that the file gives it.
struct Group {
    points: Vec<[f32; 2]>,
    ids: Option<[i64; 2]>,
    /// Whether the file gives it a number, and no volume.
    is_numbered: bool,
}

impl Group {
    fn mean(&self, axis: usize) -> f32 {
        (self.points.iter().map(|point| f64::from(point[axis])).sum::<f64>() / self.points.len() as f64)
            as f32
    }

    fn radius(&self) -> f32 {
        self.mean(0)
    }

    fn radii(&self) -> [f32; 2] {
        [-self.extent(|[radius, _]| -radius), self.extent(|[radius, _]| radius)]
    }

    fn z_spread(&self) -> f32 {
        let mean = self.mean(1);
        self.extent(|[_, z]| (z - mean).abs())
    }

    fn is_disc(&self) -> bool {
        let ([inner, outer], depth) = (self.radii(), self.z_spread());
        depth < MAX_SPREAD * self.mean(1).abs() && outer - inner > (MIN_DISC_WIDTH * outer).max(2.0 * depth)
    }

    fn is_cylinder(&self) -> bool {
        let reaches_middle = -self.extent(|[_, z]| -z.abs()) < 0.5 * self.extent(|[_, z]| z.abs());
        self.spread() < MAX_SPREAD * self.radius() && reaches_middle
    }

    /// The largest of a measure of its clusters, but for one in a thousand.
    fn extent(&self, measure: impl Fn([f32; 2]) -> f32) -> f32 {
        let mut values: Vec<f32> = self.points.iter().map(|point| measure(*point)).collect();
        let place = values.len() - 1 - values.len() / 1000;
        *values.select_nth_unstable_by(place, f32::total_cmp).1
    }

    fn spread(&self) -> f32 {
        let mean = self.radius();
        self.extent(|[radius, _]| (radius - mean).abs())
    }

    fn to_toml(&self) -> String {
        let ids = self.ids.map(|ids| format!(", ids = {ids:?}")).unwrap_or_default();
        let place = if self.is_disc() {
            let ([inner, outer], z, spread) = (self.radii(), self.mean(1), self.z_spread() + 0.01);
            format!("z = {z:.2}, z_spread = {spread:.2}, radii = [{inner:.2}, {outer:.2}]")
        } else {
            let (radius, spread, end) =
                (self.radius(), self.spread() + 0.01, self.extent(|[_, z]| z.abs()) + 0.1);
            format!("radius = {radius:.2}, radial_spread = {spread:.2}, half_length = {end:.1}")
        };
        format!("    {{ {place}, thickness = 0.01, resolution = [0.002, 0.002], efficiency = 0.97{ids} }},\n")
    }
}

/// The text of a detector file for an input, and what the user should know of it.
pub fn draft_detector(input: &Path, options: &ReadOptions) -> Result<(String, Vec<String>)> {
    let set = Set::locate(input)?;
    let table = super::open(&set.clusters, options)?;
    let mut rows = Rows::read(&table, options, None)?;
    let mut notices = std::mem::take(&mut rows.notices);
    let [x, y, z] = [Role::X, Role::Y, Role::Z].map(|role| rows.real(role));
    let points: Vec<[f32; 2]> = (0..x.len()).map(|row| [x[row].hypot(y[row]), z[row]]).collect();
    if let Some(row) = points.iter().position(|point| !(point[0] + point[1]).is_finite()) {
        return Err(Error::Input(format!(
            "{}: x, y and z must be finite numbers",
            place(&table, &rows.numbers, &rows.list_lengths, row)
        )));
    }

    let total = points.len();
    let mut groups = match rows.whole(Role::Layer) {
        Some(layers) => by_label(points, &layers, rows.whole(Role::Volume)),
        None => by_place(points),
    };
    groups.retain(|group| {
        let share = group.points.len() as f32 / total as f32;
        if group.is_disc() { share >= MIN_DISC_SHARE } else { share >= MIN_SHARE && group.is_cylinder() }
    });
    // Layers that the file numbers keep their order, so that its numbers hold.
    let is_numbered = groups.iter().all(|group| group.is_numbered);
    groups.sort_by_cached_key(|group| match group.is_disc() {
        true if is_numbered => (1, 0),
        true => (1, (100.0 * group.mean(1)) as i64),
        false => (0, (1e4 * group.radius()) as i64),
    });
    let left_out = total - groups.iter().map(|group| group.points.len()).sum::<usize>();
    if left_out > 0 {
        notices.push(format!("{left_out} of {total} clusters lie on no cylinder or disc, and were left out"));
    }
    let fault = |problem: String| Error::Input(format!("{}: {problem}", table.name));
    if let Some(radius) =
        groups.iter().map(Group::radius).reduce(f32::max).filter(|&radius| radius > MAX_RADIUS)
    {
        let problem =
            format!("the widest layer is at radius {radius:.0}; if the file is in mm, pass --units mm");
        return Err(fault(problem));
    }

    let layers: String = groups.iter().map(Group::to_toml).collect();
    let field = set.conditions()?.bz.unwrap_or(0.5);
    let text = format!(
        "# Drafted from {total} clusters, which gave each layer's place and size.\n\
         # Every other number is a guess: correct it. Lengths are in cm, and material in radiation lengths.\n\
         format_version = {FORMAT_VERSION}\nname = \"draft\"\nnominal_bz = {field:?}\nbeam_width = 0.01\n\
         luminous_half_length = 20.0\n\nlayers = [\n{layers}]\n"
    );
    Detector::from_toml(&text).map_err(|error| {
        fault(format!("its clusters make no detector ({error}); keep only the tracker's rows with --where"))
    })?;
    Ok((text, notices.into_iter().map(|notice| format!("{}: {notice}", table.name)).collect()))
}

fn by_label(points: Vec<[f32; 2]>, layers: &[i64], volumes: Option<Vec<i64>>) -> Vec<Group> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (row, point) in points.into_iter().enumerate() {
        groups.entry((volumes.as_ref().map(|volumes| volumes[row]), layers[row])).or_default().push(point);
    }
    let group = |((volume, layer), points): ((Option<i64>, i64), _)| Group {
        points,
        ids: volume.map(|volume| [volume, layer]),
        is_numbered: volume.is_none(),
    };
    groups.into_iter().map(group).collect()
}

fn unnamed(points: &[[f32; 2]]) -> Group {
    Group { points: points.to_vec(), ids: None, is_numbered: false }
}

/// The discs, which are peaks in z, and then the cylinders, which are what is left between gaps in the radius.
fn by_place(mut all: Vec<[f32; 2]>) -> Vec<Group> {
    all.sort_unstable_by(|a, b| a[1].total_cmp(&b[1]));
    let before = |z: f32| all.partition_point(|point| point[1] < z);
    let is_peak = |z: f32| {
        let [a, b, c, d] = [-4.0, -2.0, 2.0, 4.0].map(|depths| before(z + depths * DISC_DEPTH));
        let within = before(z + DISC_DEPTH) - before(z - DISC_DEPTH);
        within >= MIN_DISC_CLUSTERS && within > DISC_EXCESS * (b - a).max(d - c)
    };
    let marked: Vec<([f32; 2], bool)> = all.iter().map(|&point| (point, is_peak(point[1]))).collect();
    let (mut discs, mut points) = (Vec::new(), Vec::new());
    for run in marked.chunk_by(|a, b| a.1 == b.1 && b.0[1] - a.0[1] < 2.0 * DISC_DEPTH) {
        let mut slice: Vec<[f32; 2]> = run.iter().map(|(point, _)| *point).collect();
        if !run[0].1 {
            points.append(&mut slice);
            continue;
        }
        slice.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let gap = DISC_GAP.max(CHANCE_GAP / slice.len() as f32);
        for ring in slice.chunk_by(|inner, outer| outer[0] - inner[0] <= gap * outer[0]).map(unnamed) {
            if ring.is_disc() && ring.points.len() >= MIN_DISC_CLUSTERS {
                discs.push(ring)
            } else {
                points.extend(ring.points)
            }
        }
    }
    // What lies just off a peak is the disc's too.
    let outlines: Vec<_> = discs.iter().map(|disc| (disc.mean(1), disc.radii())).collect();
    points.retain(|&[radius, z]| {
        let holds = |&(middle, [inner, outer]): &(f32, [f32; 2])| {
            (z - middle).abs() < 2.0 * DISC_DEPTH && radius > 0.95 * inner && radius < 1.05 * outer
        };
        outlines.iter().position(holds).map(|disc| discs[disc].points.push([radius, z])).is_none()
    });
    points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let layers = points.chunk_by(|inner, outer| outer[0] - inner[0] <= LAYER_GAP * outer[0]);
    layers.map(unnamed).chain(discs).collect()
}
