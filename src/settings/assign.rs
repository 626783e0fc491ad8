//! Changing one setting by its name, from text.

use super::{DECLARATIONS, Settings, o2};
use crate::base::error::{Error, Result, nearest};
use itstrack_core::data::MAX_LAYERS;
use toml::Value;

impl Settings {
    /// Changes one setting, named by our key or by O2's, as `--set KEY=VALUE` does.
    ///
    /// An element of a list is `key[2]`, and the value `default` restores the default. Returns a
    /// warning if the key is one of O2's that has no meaning here. An error changes nothing.
    ///
    /// ```
    /// let mut settings = itstrack::Settings::default();
    /// settings.set("ITSCATrackerParam.deltaRof", "1")?;
    /// assert_eq!(settings.delta_rof, 1);
    /// # Ok::<(), itstrack::Error>(())
    /// ```
    pub fn set(&mut self, key: &str, value: &str) -> Result<Option<String>> {
        let (key, value) = (key.trim(), value.trim());
        self.try_set(key, value).map_err(|problem| Error::Settings(format!("{key}={value}: {problem}")))
    }

    /// Applies `KEY=VALUE` pieces parted by `;`, as O2's `--configKeyValues` does. Returns the warnings.
    pub fn set_all(&mut self, assignments: &str) -> Result<Vec<String>> {
        let mut changed = self.clone();
        let mut warnings = Vec::new();
        for piece in assignments.split(';').map(str::trim).filter(|piece| !piece.is_empty()) {
            let malformed = || Error::Settings(format!("`{piece}` is not of the form KEY=VALUE"));
            let (key, value) = piece.split_once('=').ok_or_else(malformed)?;
            warnings.extend(changed.set(key, value)?);
        }
        *self = changed;
        Ok(warnings)
    }

    fn try_set(&mut self, key: &str, text: &str) -> Result<Option<String>, String> {
        let (name, rest) = key.split_at(key.find('[').unwrap_or(key.len()));
        let value = (text != "default").then(|| parse_value(text));
        let (name, value) = match o2::translate(name, value.clone())? {
            o2::Meaning::Ours(name, value) => (name, value),
            o2::Meaning::Nothing(warning) => return Ok(Some(warning)),
            o2::Meaning::NotO2 => (name, value),
        };
        check_key(name)?;
        let mut table = self.to_table();
        let whole = if rest.is_empty() {
            value
        } else {
            let index = rest.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.trim().parse().ok());
            let index = index.ok_or("write an element of a list as key[2]; change passes with --config")?;
            Some(with_element(name, table.get(name), index, value)?)
        };
        if name == "delta_rof" {
            // The default is 0 as well, so one that is asked for has to be noted.
            match whole.clone().filter(|value| value.as_integer() == Some(0)) {
                Some(zero) => table.insert("pixel_delta_rof".into(), zero),
                None => table.remove("pixel_delta_rof"),
            };
        }
        match whole {
            Some(value) => table.insert(name.to_owned(), value),
            None => table.remove(name),
        };
        *self = Settings::from_table(table)?;
        Ok(None)
    }
}

/// Refuses a key that is not ours, with the one that was probably meant.
pub(super) fn check_key(key: &str) -> Result<(), String> {
    let keys = || DECLARATIONS.iter().map(|declaration| declaration.key);
    if keys().any(|known| known == key) {
        return Ok(());
    }
    let slip = nearest(key, keys().chain(o2::short_names()), (key.len() / 4).clamp(1, 3));
    Err(match slip.or_else(|| keys().find(|known| key.len() > 3 && known.contains(key))) {
        Some(meant) if meant != key => format!("there is no setting `{key}`; did you mean `{meant}`?"),
        _ => format!("there is no setting `{key}`; `itstrack settings` lists them"),
    })
}

/// Reads a value as a shell user or an O2 script writes it: `5.`, `sync`, `0.1,0.2` or `[1,2,3]`.
fn parse_value(text: &str) -> Value {
    let text = text.trim();
    let inner = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    if let Ok(number) = text.parse::<f64>() {
        // A whole number serves for a float too, but not the other way round.
        let whole = number.fract() == 0.0 && number.abs() < 1e15;
        return if whole { Value::Integer(number as i64) } else { Value::Float(number) };
    }
    text.parse().unwrap_or_else(|_| match text.to_lowercase().parse() {
        Ok(flag) => Value::Boolean(flag),
        Err(_) if inner.is_none() && !text.contains(',') => Value::String(text.to_owned()),
        Err(_) => {
            let number = |item: &str| item.trim().parse().map_or_else(|_| item.into(), Value::Float);
            Value::Array(inner.unwrap_or(text).split(',').map(number).collect())
        }
    })
}

/// The list of setting `name`, now `current`, with one element changed.
fn with_element(
    name: &str,
    current: Option<&Value>,
    index: usize,
    value: Option<Value>,
) -> Result<Value, String> {
    let per_layer = name.starts_with("systematic_error") || name == "multiplicity_acceptance";
    let fill = Value::Float(if per_layer { -1.0 } else { 0.0 });
    let mut list = match (current, name) {
        (Some(Value::Array(list)), _) => list.clone(),
        (Some(all), _) if per_layer && *all == fill => Vec::new(),
        (Some(_), _) if per_layer => return Err(format!("{name} is one number for all layers; give a list")),
        (None, _) if per_layer => Vec::new(),
        (None, "beam") => vec![fill.clone(); 2],
        (None, "diamond_position") => vec![fill.clone(); 3],
        _ => return Err(format!("{name} is not a list")),
    };
    if per_layer && index < MAX_LAYERS {
        list.resize(list.len().max(index + 1), fill.clone());
    }
    *list.get_mut(index).ok_or(format!("{name} has no element {index}"))? = value.unwrap_or(fill);
    Ok(Value::Array(list))
}

#[cfg(test)]
mod tests {
    use super::super::{Mode, PerLayer};
    use super::*;

    #[test]
    fn values_are_read_as_people_type_them() {
        let mut settings = Settings::default();
        let all = "mode=sync_misaligned; beam=.1,-0.2; diamond=True; delta_rof=1.; diamond_width=[1.,2,3e-1]; \
                   diamond_position[2]=35.; bz=1; min_pt=0.3; min_pt=default; systematic_error_z=10e-4";
        assert!(settings.set_all(all).unwrap().is_empty());
        let expected = Settings {
            mode: Mode::SyncMisaligned,
            beam: Some([0.1, -0.2]),
            diamond: true,
            delta_rof: 1,
            diamond_width: [1.0, 2.0, 0.3],
            diamond_position: Some([0.0, 0.0, 35.0]),
            bz: Some(1.0),
            systematic_error_z: PerLayer::All(0.001),
            ..Settings::default()
        };
        assert_eq!(settings, expected);
    }

    #[test]
    fn a_wrong_assignment_names_its_fault_and_changes_nothing() {
        for (assignment, message) in [
            ("detla_rof=1", "did you mean `delta_rof`?"),
            ("mass=1", "did you mean `fit_mass`?"),
            ("ITSCATrackerParam.deltaRoff=1", "did you mean `ITSCATrackerParam.deltaRof`?"),
            ("ITSCATrakerParam.deltaRof=1", "did you mean `ITSCATrackerParam.deltaRof`?"),
            ("colour=red", "`itstrack settings` lists them"),
            ("delta_rof", "not of the form KEY=VALUE"),
            ("delta_rof=1.5", "expected u32"),
            ("delta_rof[0]=1", "not a list"),
            ("shared_clusters=3", "must be from 0 to 2"),
            ("min_pt=0", "must be from 0.01 to 1000 GeV/c"),
            ("bz=nan", "bz is NaN"),
            ("beam[2]=0", "has no element 2"),
            ("beam=1,2,3", "length 3"),
            ("systematic_error_z[99999999999]=0", "has no element"),
            ("mode=fast", "expected one of `async`"),
            ("passes=[{seedings=[{layers=[6,5]}]}]", "passes[0].seedings[0]: layers is [6, 5]"),
        ] {
            let mut settings = Settings::default();
            let error = settings.set_all(&format!("diamond=true;{assignment}")).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
            assert_eq!(settings, Settings::default());
        }
    }
}
