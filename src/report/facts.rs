//! How a result was made, as far as its `run.json` says.

use super::page::Run;
use crate::Settings;
use crate::output::run;
use serde_json::{Value, json};

/// A run under `name`. `paths` are its input and its result, as the user named them.
pub fn of(name: &str, [input, result]: [Option<String>; 2], record: &Value) -> Run {
    let text = |value: &Value| value.as_str().map(String::from);
    let (settings, source) = (&record["settings"], &record["made_from"]);
    let device = record["backend"].as_str().zip(record["device"]["name"].as_str());
    let beam = record["beam"].as_array().map(|beam| {
        let origin = if settings["beam"].is_null() { "estimated" } else { "given" };
        format!("{} cm, {origin}", json!(beam))
    });
    let checksums = entries(source).filter_map(|(file, sum)| Some(format!("{file} {}", sum.as_str()?)));
    let is_set = |value: &Value| !(value.is_null() || *value == json!([]) || *value == 0);
    let reading = entries(&source["reading"]).filter(|(_, value)| is_set(value));
    let facts = [
        ("Input", input.or(text(&record["input"]))),
        ("Checksums", lines(checksums)),
        ("Read with", lines(reading.map(|(key, value)| format!("{key} = {value}")))),
        ("Result", result),
        ("Detector", text(&record["detector"]["name"])),
        ("Mode", text(&settings["mode"])),
        ("Field", settings["bz"].as_f64().map(|bz| format!("{bz} T"))),
        ("Beam", beam),
        ("Changed settings", changed_settings(record).map(|all| lines(all).unwrap_or("none".into()))),
        ("Back end", device.map(|(backend, name)| format!("{backend} ({name})"))),
        ("itstrack", text(&record["version"])),
    ];
    let facts = facts.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    Run { name: name.into(), facts }
}

impl Run {
    /// One line for the foot of a saved picture.
    pub fn caption(&self) -> String {
        let wanted = ["Input", "Result", "Detector", "Mode", "Field", "Changed settings", "itstrack"];
        let facts = self.facts.iter().filter(|(key, value)| wanted.contains(key) && value != "none");
        let facts = facts.map(|(key, value)| format!("{key}: {}", value.replace('\n', ", ")));
        facts.collect::<Vec<_>>().join(" · ")
    }
}

pub fn warnings(record: &Value) -> impl Iterator<Item = &str> {
    record["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn lines(texts: impl IntoIterator<Item = String>) -> Option<String> {
    Some(texts.into_iter().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

/// The settings that are not what the mode, the field and the detector alone would give.
fn changed_settings(record: &Value) -> Option<Vec<String>> {
    let used: Settings = serde_json::from_value(record["settings"].clone()).ok()?;
    let detector = run::detector(record)?.ok()?;
    let plain = Settings { mode: used.mode, bz: used.bz, beam: used.beam, ..Settings::default() };
    // Passes that follow from other settings, such as `min_pt`, are no change of their own.
    let passes = Settings { passes: None, ..used.clone() }.expanded(&detector).ok()?.passes;
    let (used, plain) = (json!(used), json!(Settings { passes, ..plain.expanded(&detector).ok()? }));
    let describe = |(key, value): (&String, &Value)| match key.as_str() {
        "passes" => "passes other than the mode's".into(),
        _ => format!("{key} = {value}"),
    };
    Some(entries(&used).filter(|(key, value)| plain[key] != **value).map(describe).collect())
}
