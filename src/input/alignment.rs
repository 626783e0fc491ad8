//! The table that says where the sensors really are.

use super::calibration::{CENTRE, ID, each_row, narrow, read, read_chips, required};
use super::names::{column_named, per_cm};
use crate::base::error::{Error, Result};
use crate::geometry::alignment::{Alignment, Part};
use crate::geometry::chips::{Chip, Chips};
use crate::geometry::detector::Detector;
use crate::geometry::units::Units;
use crate::table::{Kind, Table, Values};
use itstrack_core::data::Movement;
use std::collections::BTreeMap;

/// The columns of a table of movements, after `cx`, `cy` and `cz`.
pub const MOVEMENT: [&str; 6] = ["dx", "dy", "dz", "rx", "ry", "rz"];

/// The alignment in a table of the chips' real places, or in one of the movements of layers and modules.
pub fn read_alignment(
    table: &Table,
    ideal: Option<&Chips>,
    detector: &Detector,
    notices: &mut Vec<String>,
) -> Result<Alignment> {
    let fault = |problem: String| Error::Input(format!("{}: {problem}", table.name));
    if column_named(table, &["r00"])?.is_none() && column_named(table, &["dx"])?.is_some() {
        let (parts, movements) = read_movements(table, detector, notices)?.into_iter().unzip();
        return Alignment::of_parts(parts, movements)
            .map_err(|problem| fault(format!("{problem}; are they in cm and rad?")));
    }
    let given = read_chips(table, detector, notices)?;
    let ideal = ideal.ok_or_else(|| {
        fault(
            "it has the chips' real places, but their ideal ones are unknown; give them with --chips".into(),
        )
    })?;
    if let Some(chip) = given.all().iter().find(|chip| ideal.get(chip.id.into()).is_none()) {
        return Err(fault(format!("chip {} is not among the {} chips of --chips", chip.id, ideal.len())));
    }
    let (missing, name) = (ideal.len() - given.len(), &table.name);
    notices.extend((missing > 0).then(|| {
        format!("{name} lacks {missing} of the {} chips, which stay in their ideal places", ideal.len())
    }));
    let real = |chip: &Chip| {
        let &Chip { centre, rotation, .. } = given.get(chip.id.into()).unwrap_or(chip);
        Chip { centre, rotation, ..*chip }
    };
    let real = Chips::checked(detector, &ideal.all().iter().map(real).collect::<Vec<_>>());
    let alignment = real.map_err(|(_, problem)| problem).and_then(|real| Alignment::of_chips(ideal, real));
    alignment.map_err(|problem| fault(format!("{problem}; is it for the same chips as --chips?")))
}

/// A layer that the table leaves out does not move.
fn read_movements(
    table: &Table,
    detector: &Detector,
    notices: &mut Vec<String>,
) -> Result<BTreeMap<Part, Movement>> {
    let mut wanted = Vec::new();
    for (nth, name) in CENTRE.iter().chain(&MOVEMENT).enumerate() {
        let column = required(table, &[name])?;
        wanted.push((
            column,
            Kind::Real(if nth < 6 { per_cm(&table.columns[column], Units::Cm) } else { 1.0 }),
        ));
    }
    let keys = [Some(required(table, &["layer"])?), column_named(table, ID)?];
    wanted.extend(keys.iter().flatten().map(|&column| (column, Kind::Whole)));
    let mut values = read(table, &wanted, notices)?.into_iter();
    let reals: Vec<Vec<f32>> = values.by_ref().take(9).map(Values::into_real).collect();
    let [layers, modules] = [(); 2].map(|()| values.next().map(Values::into_whole).unwrap_or_default());
    if layers.is_empty() {
        return Err(Error::Input(format!("{}: there is no movement in it", table.name)));
    }
    let rows = each_row(table, layers.len(), |row| {
        let module = modules.get(row).filter(|&&module| module != -1);
        let module = module.map(|&module| narrow("chip_id", module, u32::MAX)).transpose()?;
        let [pivot, shift, turn] = [0, 3, 6].map(|first| [0, 1, 2].map(|nth| reals[first + nth][row]));
        Ok((
            (narrow("layer", layers[row], detector.layer_count() as u8 - 1)?, module),
            Movement { pivot, shift, turn },
        ))
    })?;
    let mut movements = BTreeMap::new();
    for (row, (part, movement)) in rows.into_iter().enumerate() {
        if movements.insert(part, movement).is_some_and(|earlier| earlier != movement) {
            return Err(Error::Input(format!(
                "{}: an earlier row moves the same part otherwise",
                table.place(row)
            )));
        }
    }
    for layer in 0..detector.layer_count() as u8 {
        movements.entry((layer, None)).or_default();
    }
    Ok(movements)
}
