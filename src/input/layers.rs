//! From the ways in which files name a layer to its number.

use super::names::Role;
use super::{ReadOptions, Rows};
use crate::clusters::misplaced;
use crate::geometry::detector::Detector;
use crate::table::Values;

/// Takes the volume from bits 56 to 63 of ACTS's numbers of surfaces, and the layer from bits 36 to 47. If no row is
/// in a volume of the detector, they number another geometry, and the radii must do.
pub fn split_geometry(rows: &mut Rows, detector: Option<&Detector>) {
    let Some(ids) = rows.whole(Role::Geometry) else { return };
    if ids.iter().any(|id| detector.map_or(id >> 56 > 0, |detector| has_volume(detector, id >> 56))) {
        rows.values.insert(Role::Volume, Values::Whole(ids.iter().map(|id| id >> 56).collect()));
        rows.values.insert(Role::Layer, Values::Whole(ids.iter().map(|id| id >> 36 & 0xfff).collect()));
    }
}

fn has_volume(detector: &Detector, volume: i64) -> bool {
    detector.layers().iter().any(|layer| layer.ids.is_some_and(|ids| ids[0] == volume))
}

/// Leaves out the rows whose volume the detector does not have, such as end caps. Returns their number.
pub fn keep_barrel(rows: &mut Rows, detector: &Detector) -> usize {
    let Some(Values::Whole(volumes)) = rows.values.get(&Role::Volume) else { return 0 };
    let kept: Vec<bool> = volumes.iter().map(|&volume| has_volume(detector, volume)).collect();
    rows.retain(&kept);
    kept.iter().filter(|&&kept| !kept).count()
}

/// Each row's chip, if that is asked for and the file has it. The error has the row at fault.
pub fn chips(
    rows: &mut Rows,
    options: &ReadOptions,
    detector: &Detector,
) -> Result<Vec<u32>, (usize, String)> {
    let Some(Values::Whole(chips)) = rows.values.get(&Role::Chip).filter(|_| options.needs_chips()) else {
        return Ok(Vec::new());
    };
    if let Some(row) = chips.iter().position(|&chip| u32::try_from(chip).is_err()) {
        return Err((row, format!("chip is {}, but must be from 0 to {}", chips[row], u32::MAX)));
    }
    let chips = chips.iter().map(|&chip| chip as u32).collect();
    if detector.layers()[0].first_chip.is_none() {
        // They then say nothing of the layers.
        rows.values.remove(&Role::Chip);
    }
    Ok(chips)
}

/// Each row's layer; none if they must follow from the radii. The error has the row at fault.
pub fn assign(
    rows: &mut Rows,
    [x, y, z]: [&[f32]; 3],
    detector: &Detector,
    first_layer: u8,
) -> Result<Vec<u8>, (usize, String)> {
    let (name, layers) = (detector.name(), detector.layers());
    match (rows.whole(Role::Layer), rows.whole(Role::Volume), rows.whole(Role::Chip)) {
        (Some(ids), Some(volumes), _) => each(x.len(), |row| {
            let found = layers.iter().position(|layer| layer.ids == Some([volumes[row], ids[row]]));
            found.ok_or_else(|| format!("{name} has no layer {} in volume {}", ids[row], volumes[row]))
        }),
        (Some(numbers), None, _) => each(x.len(), |row| {
            let number = numbers[row].saturating_sub(first_layer.into());
            let found = usize::try_from(number).ok().filter(|&number| number < layers.len());
            found.ok_or_else(|| misplaced(Some(number), x[row].hypot(y[row]).into(), z[row].into(), detector))
        }),
        (None, _, Some(chips)) => each(x.len(), |row| {
            let radius = x[row].hypot(y[row]).into();
            let found = layers.iter().rposition(|layer| layer.first_chip <= Some(chips[row]));
            match (found, detector.layer_holding(radius, z[row].into())) {
                (Some(layer), other) if other.is_none() || layers[layer].holds(radius, z[row].into()) => {
                    Ok(layer)
                }
                _ => Err(format!(
                    "chip {} of {name} is not at radius {radius:.2}; name another detector with --detector, \
                     or pass --columns chip= to take each layer from the radius",
                    chips[row]
                )),
            }
        }),
        (None, _, None) => Ok(Vec::new()),
    }
}

fn each(count: usize, number: impl Fn(usize) -> Result<usize, String>) -> Result<Vec<u8>, (usize, String)> {
    let mut layers = vec![0; count];
    for (row, layer) in layers.iter_mut().enumerate() {
        *layer = number(row).map_err(|problem| (row, problem))? as u8;
    }
    Ok(layers)
}
