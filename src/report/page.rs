//! What a page holds, and how it becomes one file.

use super::chart::Chart;
use super::display::Display;
use super::occupancy::Map;
use crate::base::destination::Kind;
use serde::Serialize;

const TEMPLATE: &str = include_str!("assets/page.html");
pub const PAGE: Kind = Kind { plural: "pages", mark: r#"<meta name="generator" content="itstrack">"# };
const SCRIPTS: &str = concat!(
    "/* d3:\n",
    include_str!("vendor/LICENSE-d3"),
    "\nObservable Plot:\n",
    include_str!("vendor/LICENSE-plot"),
    "*/\n",
    include_str!("vendor/d3.min.js"),
    "\n",
    include_str!("vendor/plot.umd.min.js"),
    "\n</script><script>\n\"use strict\";\n",
    include_str!("assets/common.js"),
    include_str!("assets/tooltip.js"),
    include_str!("assets/values.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/occupancy.js"),
    include_str!("assets/event.js"),
    include_str!("assets/view.js"),
    include_str!("assets/display.js"),
    include_str!("assets/page.js"),
);

/// Every text in here reaches the page as data, and is never parsed as markup.
#[derive(Default, Serialize)]
pub struct Page {
    pub(super) title: String,
    pub(super) runs: Vec<Run>,
    /// The lines at the foot of a saved picture.
    pub(super) caption: Vec<String>,
    pub(super) notices: Vec<String>,
    pub(super) headlines: Vec<Headline>,
    /// The rows of the table that opens a comparison. The first is the header.
    pub(super) summary: Vec<Vec<String>>,
    /// What the command printed.
    pub(super) transcript: Option<String>,
    pub(super) sections: Vec<Section>,
    pub(super) occupancy: Vec<Map>,
    pub(super) display: Option<Display>,
    pub(super) tables: Vec<Table>,
}

/// How a result was made.
#[derive(Serialize)]
pub struct Run {
    pub name: String,
    pub facts: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
pub struct Headline {
    pub title: &'static str,
    pub value: f64,
    pub uncertainty: Option<f64>,
    pub unit: &'static str,
}

/// It is left out if none of its charts has a point.
#[derive(Serialize)]
pub struct Section {
    pub title: &'static str,
    pub text: String,
    pub charts: Vec<Chart>,
}

impl Section {
    pub fn new(title: &'static str, text: &str, charts: Vec<Chart>) -> Section {
        Section { title, text: text.into(), charts }
    }
}

/// The first row is the header.
#[derive(Serialize)]
pub struct Table {
    pub name: String,
    pub rows: Vec<Vec<String>>,
}

impl Page {
    pub fn html(&self) -> String {
        // Without a `<`, nothing in the data can end the element that holds them.
        let data = serde_json::to_string(self).expect("a page is plain data").replace('<', "\\u003c");
        let fill = |piece| match piece {
            "style" => include_str!("assets/page.css"),
            "scripts" => SCRIPTS,
            "data" => &data,
            markup => markup,
        };
        TEMPLATE.split("@@").map(fill).collect()
    }
}
