//! What clusters must be like, and what to tell the user of one that is not.

use super::Columns;
use super::screen::{PIECE, Positions, errors_are_sound, rofs_are_sorted};
use crate::base::limits::{self, MAX_ROFS, MAX_ROWS};
use crate::base::numbers::as_typed;
use crate::base::stored::check_range;
use crate::geometry::detector::{Detector, Layer, RESOLUTIONS};
use itstrack_core::math::direction_of;
use rayon::prelude::*;
use std::collections::HashSet;
use std::f32::consts::TAU;

/// A cluster further along z than this many half lengths of its layer is no measurement at all.
const MAX_HALF_LENGTHS: f64 = 8.0;
/// The least cosine between a sensor's normal and the direction from the axis to its cluster.
const MIN_FACING: f32 = 0.2;

/// How a row fares. Only the first that is at fault is put into words.
#[derive(Clone, Copy)]
enum Verdict {
    Sound,
    /// Well beyond the `radial_spread` of its layer, which is as far as the searches reach.
    Stray,
    NotFinite(&'static str, f32),
    ErrorOutOfRange(&'static str, f32),
    NegativeRof,
    OffLayer,
    BeyondEnd(f64),
    FacesAway,
}

/// Refuses the first row at fault, which `place` names. Otherwise gives a warning, if many clusters are strays.
pub fn check(
    columns: &Columns,
    detector: &Detector,
    place: &dyn Fn(usize) -> String,
) -> Result<Option<String>, String> {
    columns.check_lengths()?;
    let (least_rof, most_rof) = columns.rof_range();
    let Columns { layer, x, y, z, alpha, sigma_rphi, sigma_z, .. } = columns;
    let rows = match least_rof >= 0
        && !layer.is_empty()
        && errors_are_sound(sigma_rphi)
        && errors_are_sound(sigma_z)
    {
        true => Positions { layer, x, y, z, alpha }
            .doubtful_rows(&detector.layers().iter().map(sound_area).collect::<Vec<_>>()),
        false => (0..x.len() as u32).collect(),
    };
    let verdicts = || rows.par_iter().with_min_len(1 << 14).map(|&row| columns.judge(row as usize, detector));
    let strays = verdicts().map(|verdict| match verdict {
        Verdict::Sound => Some(0),
        Verdict::Stray => Some(1),
        _ => None,
    });
    let Some(strays) = strays.sum::<Option<usize>>() else {
        let word = |(verdict, &row): (_, &u32)| {
            Some((row as usize, columns.problem(row as usize, verdict, detector)?))
        };
        let (row, problem) = verdicts().zip(&rows).find_map_first(word).unwrap_or_default();
        return Err(format!("{}: {problem}", place(row)));
    };
    if most_rof - least_rof >= MAX_ROFS as i64
        && let Some(row) = columns.first_beyond_rof_limit()
    {
        return Err(format!(
            "{}: there are more readout frames than the limit of {MAX_ROFS}; split the input, or name the right \
             column with --columns rof=NAME",
            place(row)
        ));
    }
    Ok((100 * strays > columns.x.len()).then(|| {
        format!(
            "{strays} clusters lie well outside the radial spread of their layer in {}, and may be missed; is it \
             the right detector?",
            detector.name()
        )
    }))
}

/// The least and greatest radius, and the least and greatest z, between which a cluster is surely no stray (cm).
pub fn sound_area(layer: &Layer) -> [f64; 4] {
    if let Some([inner, outer]) = layer.radii {
        let reach = 1.5 * layer.half_length + 0.01;
        return [inner, outer, layer.z - reach, layer.z + reach];
    }
    let reach = (1.5 * layer.radial_spread + 0.01).min(2.0 * layer.radial_spread + 0.04 * layer.radius);
    let end = MAX_HALF_LENGTHS * layer.half_length;
    [layer.radius - reach, layer.radius + reach, -end, end]
}

impl Columns {
    pub(super) fn radius(&self, row: usize) -> f64 {
        let (x, y) = (f64::from(self.x[row]), f64::from(self.y[row]));
        (x * x + y * y).sqrt()
    }

    fn check_lengths(&self) -> Result<(), String> {
        let count = self.x.len();
        limits::check(count, MAX_ROWS, "clusters")?;
        let optional = [
            ("rof", self.rof.len()),
            ("layer", self.layer.len()),
            ("alpha", self.alpha.len()),
            ("sigma_rphi", self.sigma_rphi.len()),
            ("sigma_z", self.sigma_z.len()),
            ("chip", self.chip.len()),
            ("size", self.size.len()),
        ];
        let given = optional.into_iter().filter(|&(_, length)| length > 0);
        match given.chain([("y", self.y.len()), ("z", self.z.len())]).find(|&(_, length)| length != count) {
            Some((name, length)) => Err(format!("column {name} has {length} values, but x has {count}")),
            None => Ok(()),
        }
    }

    /// The least and the greatest number of a readout frame.
    fn rof_range(&self) -> (i64, i64) {
        if let Some((&first, &last)) =
            self.rof.first().zip(self.rof.last()).filter(|_| rofs_are_sorted(&self.rof))
        {
            return (first, last);
        }
        let widened = |(least, most): (i64, i64), (low, high): (i64, i64)| (least.min(low), most.max(high));
        let of_piece =
            |rofs: &[i64]| rofs.iter().fold((i64::MAX, 0), |range, &rof| widened(range, (rof, rof)));
        self.rof.par_chunks(PIECE).map(of_piece).reduce(|| (i64::MAX, 0), widened)
    }

    /// The row at which one readout frame too many first appears.
    fn first_beyond_rof_limit(&self) -> Option<usize> {
        let mut seen = HashSet::new();
        let is_new =
            |&row: &usize| (row == 0 || self.rof[row - 1] != self.rof[row]) && seen.insert(self.rof[row]);
        (0..self.rof.len()).filter(is_new).nth(MAX_ROFS as usize)
    }

    #[inline]
    fn judge(&self, row: usize, detector: &Detector) -> Verdict {
        let (x, y, z, alpha) = (self.x[row], self.y[row], self.z[row], self.alpha.get(row).copied());
        for (name, value) in [("x", x), ("y", y), ("z", z), ("alpha", alpha.unwrap_or(0.0))] {
            if !value.is_finite() {
                return Verdict::NotFinite(name, value);
            }
        }
        for (name, errors) in [("sigma_rphi", &self.sigma_rphi), ("sigma_z", &self.sigma_z)] {
            if let Some(&error) = errors
                .get(row)
                .filter(|&&error| !(*RESOLUTIONS.start() as f32..=*RESOLUTIONS.end() as f32).contains(&error))
            {
                return Verdict::ErrorOutOfRange(name, error);
            }
        }
        let radius = self.radius(row);
        let number = self
            .layer
            .get(row)
            .map(|&layer| layer.into())
            .or_else(|| detector.layer_holding(radius, z.into()));
        let faces_away = |alpha: f32| {
            let normal =
                direction_of(if alpha.abs() <= TAU { alpha } else { alpha.sin().atan2(alpha.cos()) });
            x * normal.cos + y * normal.sin < MIN_FACING * radius as f32
        };
        match number
            .and_then(|number| detector.layers().get(number))
            .filter(|layer| layer.holds(radius, z.into()))
        {
            _ if self.rof.get(row).is_some_and(|&rof| rof < 0) => Verdict::NegativeRof,
            None => Verdict::OffLayer,
            Some(layer) if !layer.is_disc() && f64::from(z.abs()) > MAX_HALF_LENGTHS * layer.half_length => {
                Verdict::BeyondEnd(layer.half_length)
            }
            _ if alpha.is_some_and(faces_away) => Verdict::FacesAway,
            Some(layer)
                if layer.is_disc() && (f64::from(z) - layer.z).abs() > 1.5 * layer.half_length + 0.01 =>
            {
                Verdict::Stray
            }
            Some(layer) if (radius - layer.radius).abs() > 1.5 * layer.radial_spread + 0.01 => Verdict::Stray,
            _ => Verdict::Sound,
        }
    }

    fn problem(&self, row: usize, verdict: Verdict, detector: &Detector) -> Option<String> {
        Some(match verdict {
            Verdict::Sound | Verdict::Stray => return None,
            Verdict::NotFinite(name, value) => format!("{name} is {value}, but must be a finite number"),
            Verdict::ErrorOutOfRange(name, error) => format!(
                "{}; to take the layers' resolutions instead, pass --columns {name}=",
                check_range(name, as_typed(error), &RESOLUTIONS, "cm").err().unwrap_or_default()
            ),
            Verdict::NegativeRof => {
                format!("the readout frame is {}, but must not be negative", self.rof[row])
            }
            Verdict::OffLayer => misplaced(
                self.layer.get(row).map(|&layer| layer.into()),
                self.radius(row),
                self.z[row].into(),
                detector,
            ),
            Verdict::BeyondEnd(end) => {
                format!("z is {:?}, but its layer ends at ±{end} cm; are the units mixed?", self.z[row])
            }
            Verdict::FacesAway => format!(
                "alpha is {:?}, but the cluster's azimuth is {:.3}; alpha is the azimuth of the sensor's outward \
                 normal, in radians. To do without it, pass --columns alpha=",
                self.alpha[row],
                self.y[row].atan2(self.x[row])
            ),
        })
    }
}

/// Why a cluster at `radius` and `z` is on no layer, or not on the `given` one, and what would mend that.
pub fn misplaced(given: Option<i64>, radius: f64, z: f64, detector: &Detector) -> String {
    let (name, layers) = (detector.name(), detector.layers());
    let last = layers.len() - 1;
    let layer = |number: i64| layers.get(usize::try_from(number).ok()?);
    let shown = if radius < 1e6 { format!("{radius:.2}") } else { format!("{radius:.1e}") };
    let problem = match given.map(|number| (number, layer(number))) {
        Some((number, None)) => format!("layer {number} is out of range: {name} has layers 0 to {last}"),
        Some((number, Some(layer))) if layer.is_disc() => format!(
            "radius {shown} and z {z:.2} are not on layer {number} of {name}, a disc at z = {} cm",
            layer.z
        ),
        None if layers[last].is_disc() => format!("radius {shown} and z {z:.2} fit no layer of {name}"),
        Some((number, Some(layer))) => {
            format!("radius {shown} is far from that of layer {number} of {name} ({} cm)", layer.radius)
        }
        None => format!(
            "radius {shown} fits no layer of {name} ({} to {} cm)",
            layers[0].radius, layers[last].radius
        ),
    };
    let fits = |shift: i64, scale: f64| match given {
        Some(number) => {
            layer(number.saturating_sub(shift)).is_some_and(|layer| layer.holds(radius * scale, z * scale))
        }
        None => detector.layer_holding(radius * scale, z * scale).is_some(),
    };
    let advice = if fits(0, 0.1) {
        "if the file is in mm, pass --units mm"
    } else if fits(1, 1.0) {
        "if the file counts layers from 1, pass --first-layer 1"
    } else if fits(1, 0.1) {
        "if the file is in mm and counts layers from 1, pass --units mm --first-layer 1"
    } else if fits(0, 10.0) {
        "if the file is in cm, pass --units cm"
    } else if fits(0, 100.0) {
        "if the file is in metres, pass --units m"
    } else if given.is_some() && detector.layer_holding(radius, z).is_some() {
        "to take each layer from the radius instead, pass --columns layer="
    } else {
        "name another detector with --detector, or keep only this one's rows with --where"
    };
    format!("{problem}; {advice}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn every_row_that_the_screen_lets_through_is_sound() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        for name in Detector::preset_names() {
            let (detector, mut columns) = (Detector::load(name).unwrap(), Columns::default());
            let areas: Vec<_> = detector.layers().iter().map(sound_area).collect();
            for _ in 0..20_000 {
                let layer = random.random_range(0..areas.len());
                let mut around =
                    |low: f64, high: f64| (low + (high - low) * random.random_range(-0.2..1.2)) as f32;
                let [inner, outer, back, front] = areas[layer];
                let (radius, z, azimuth) = (around(inner, outer), around(back, front), around(-4.0, 4.0));
                columns.alpha.push(azimuth + around(-1.5, 1.5));
                columns.layer.push(layer as u8);
                columns.x.push(radius * azimuth.cos());
                columns.y.push(radius * azimuth.sin());
                columns.z.push(z);
            }
            (columns.x[0], columns.z[1], columns.alpha[2], columns.layer[3]) =
                (f32::NAN, f32::NAN, f32::NAN, 200);
            let Columns { layer, x, y, z, alpha, .. } = &columns;
            let doubtful = Positions { layer, x, y, z, alpha }.doubtful_rows(&areas);
            assert!(
                doubtful.starts_with(&[0, 1, 2, 3]) && doubtful.len() < 16_000,
                "{name}: {}",
                doubtful.len()
            );
            for row in (0..x.len()).filter(|&row| doubtful.binary_search(&(row as u32)).is_err()) {
                assert!(matches!(columns.judge(row, &detector), Verdict::Sound), "{name}, row {row}");
            }
        }
    }
}
