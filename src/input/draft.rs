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
/// Clusters whose radii spread over more than this share of their mean lie on a disc, not a cylinder.
const MAX_SPREAD: f32 = 0.2;
/// A group with less than this share of the clusters is strays.
const MIN_SHARE: f32 = 0.002;
/// No silicon barrel is larger than this, so such a file is not in cm (cm).
const MAX_RADIUS: f32 = 150.0;

/// The radius and |z| of a layer's clusters, and the volume and layer ids that the file gives it.
struct Group {
    points: Vec<[f32; 2]>,
    ids: Option<[i64; 2]>,
}

impl Group {
    fn radius(&self) -> f32 {
        (self.points.iter().map(|point| f64::from(point[0])).sum::<f64>() / self.points.len() as f64) as f32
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
        format!(
            "    {{ radius = {:.2}, radial_spread = {:.2}, half_length = {:.1}, thickness = 0.01, \
             resolution = [0.002, 0.002], efficiency = 0.97{ids} }},\n",
            self.radius(),
            self.spread() + 0.01,
            self.extent(|[_, z]| z) + 0.1
        )
    }
}

/// The text of a detector file for an input, and what the user should know of it.
pub fn draft_detector(input: &Path, options: &ReadOptions) -> Result<(String, Vec<String>)> {
    let set = Set::locate(input)?;
    let table = super::open(&set.clusters, options)?;
    let mut rows = Rows::read(&table, options, None)?;
    let mut notices = std::mem::take(&mut rows.notices);
    let [x, y, z] = [Role::X, Role::Y, Role::Z].map(|role| rows.real(role));
    let points: Vec<[f32; 2]> = (0..x.len()).map(|row| [x[row].hypot(y[row]), z[row].abs()]).collect();
    if let Some(row) = points.iter().position(|point| !(point[0] + point[1]).is_finite()) {
        return Err(Error::Input(format!(
            "{}: x, y and z must be finite numbers",
            place(&table, &rows.numbers, &rows.list_lengths, row)
        )));
    }

    let total = points.len();
    let mut groups = match rows.whole(Role::Layer) {
        Some(layers) => by_label(points, &layers, rows.whole(Role::Volume)),
        None => by_radius(points),
    };
    groups.retain(|group| {
        group.points.len() as f32 >= MIN_SHARE * total as f32 && group.spread() < MAX_SPREAD * group.radius()
    });
    // A disc's clusters have a narrow range of z.
    groups.retain(|group| -group.extent(|[_, z]| -z) < 0.5 * group.extent(|[_, z]| z));
    groups.sort_by(|a, b| a.radius().total_cmp(&b.radius()));
    let left_out = total - groups.iter().map(|group| group.points.len()).sum::<usize>();
    if left_out > 0 {
        notices.push(format!("{left_out} of {total} clusters lie on no cylinder, and were left out"));
    }
    let fault = |problem: String| Error::Input(format!("{}: {problem}", table.name));
    if let Some(radius) = groups.last().map(Group::radius).filter(|&radius| radius > MAX_RADIUS) {
        let problem =
            format!("the last layer is at radius {radius:.0}; if the file is in mm, pass --units mm");
        return Err(fault(problem));
    }

    let layers: String = groups.iter().map(Group::to_toml).collect();
    let field = set.conditions()?.bz.unwrap_or(0.5);
    let text = format!(
        "# Drafted from {total} clusters, which gave each layer's radius, radial_spread and half_length.\n\
         # Every other number is a guess: correct it. Lengths are in cm, and material in radiation lengths.\n\
         format_version = {FORMAT_VERSION}\nname = \"draft\"\nnominal_bz = {field:?}\nbeam_width = 0.01\n\
         luminous_half_length = 20.0\n\nlayers = [\n{layers}]\n"
    );
    Detector::from_toml(&text).map_err(|error| {
        fault(format!("its clusters make no barrel ({error}); keep only the barrel's rows with --where"))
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
    };
    groups.into_iter().map(group).collect()
}

fn by_radius(mut points: Vec<[f32; 2]>) -> Vec<Group> {
    points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let layers = points.chunk_by(|inner, outer| outer[0] - inner[0] <= LAYER_GAP * outer[0]);
    layers.map(|points| Group { points: points.to_vec(), ids: None }).collect()
}
