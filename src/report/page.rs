//! What a page holds, and how it becomes one file.

use super::chart::Chart;
use super::display::Display;
use crate::error::{Error, Result};
use crate::output::folder::Folder;
use serde::Serialize;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const TEMPLATE: &str = include_str!("assets/page.html");
/// By this, near its start, a file is known as one that may be replaced.
const MARK: &str = r#"<meta name="generator" content="itstrack">"#;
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
    include_str!("assets/charts.js"),
    include_str!("assets/event.js"),
    include_str!("assets/view.js"),
    include_str!("assets/display.js"),
    include_str!("assets/page.js"),
);

/// Every text in here reaches the page as data, and is never parsed as markup.
#[derive(Default, Serialize)]
pub struct Page {
    pub(super) title: String,
    pub(super) facts: Vec<(&'static str, String)>,
    pub(super) notices: Vec<String>,
    pub(super) headlines: Vec<Headline>,
    /// What the command printed.
    pub(super) transcript: Option<String>,
    pub(super) sections: Vec<Section>,
    pub(super) display: Option<Display>,
    pub(super) tables: Vec<Table>,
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
    pub(super) fn html(&self) -> String {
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

/// Where a page may be written without loss.
pub struct Destination(PathBuf);

impl Destination {
    /// An earlier page may be replaced, and any other file only with `overwrite`.
    pub fn new(path: &Path, overwrite: bool) -> Result<Destination> {
        let refuse = |problem: &str| Err(Error::Output(format!("{} {problem}", path.display())));
        if path.file_name().is_none() || (path.exists() && !path.is_file()) {
            return refuse("is not a file, but -o takes one, such as report.html");
        }
        if path.exists() && !overwrite {
            let mut start = Vec::new();
            File::open(path)
                .and_then(|file| file.take(512).read_to_end(&mut start))
                .map_err(Error::io(path))?;
            if !String::from_utf8_lossy(&start).contains(MARK) {
                return refuse(
                    "exists already, and is not one of itstrack's pages; pass --overwrite to replace it",
                );
            }
        }
        Ok(Destination(std::path::absolute(path).map_err(Error::io(path))?))
    }

    /// Writes the page whole or not at all, and gives its size.
    pub fn write(&self, page: &Page) -> Result<usize> {
        let (html, name) = (page.html(), self.0.file_name().unwrap_or_default());
        let mut folder = Folder::begin(self.0.parent().unwrap_or(&self.0), &[name])?;
        folder.add_text(name, &html)?;
        folder.commit().map(|()| html.len())
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}
