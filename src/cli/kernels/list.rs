//! `itstrack kernels list`.

use super::build::Compiling;
use crate::backend::kernels::EMBEDDED;
use crate::base::error::{Error, Result};
use crate::cli::console::{self, grouped};
use itstrack_hip_host::store::{Bundle, CodeObject, Digest, Resources, resources};
use itstrack_hip_host::supply::embedded_object;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct List {
    /// A bundle or a cache entry [default: the kernels that were compiled with this program]
    #[arg(conflicts_with = "arch")]
    file: Option<PathBuf>,
    /// Instead, compile for these architectures and show the result
    #[arg(long, value_name = "ARCH,...", value_delimiter = ',')]
    arch: Vec<String>,
    /// Print one JSON list of the code objects
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiling: Compiling,
}

impl List {
    pub fn run(self) -> Result<()> {
        let objects = match &self.file {
            Some(file) => Bundle::read(file)?.objects,
            None if !self.arch.is_empty() => self.compiling.bundle(&self.arch)?.objects,
            None if EMBEDDED.is_empty() => {
                return Err(Error::Settings("this program embeds no kernels; give a FILE or --arch".into()));
            }
            None => EMBEDDED.iter().map(|(architecture, code)| embedded_object(architecture, code)).collect(),
        };
        if self.json {
            return console::answer(Value::from_iter(objects.iter().map(as_json)));
        }
        console::answer(objects.iter().map(as_text).collect::<Vec<_>>().join("\n\n"))
    }
}

/// What a kernel takes, by name. Only AMD's code objects state some of it.
fn figures(kernel: &Resources) -> impl Iterator<Item = (&'static str, u32)> {
    let figures = [
        ("registers", Some(kernel.registers)),
        ("scalar_registers", kernel.scalar_registers),
        ("spills", kernel.spilled_registers),
        ("scalar_spills", kernel.spilled_scalar_registers),
        ("scratch_bytes", Some(kernel.scratch_bytes)),
        ("shared_bytes", Some(kernel.shared_bytes)),
    ];
    figures.into_iter().filter_map(|(name, figure)| Some((name, figure?)))
}

/// Each kernel's name, with its figures if the code object states them.
fn kernels(object: &CodeObject) -> Vec<(&str, Vec<(&'static str, u32)>)> {
    let stated = resources(&object.code).unwrap_or_default();
    let figures_of = |name| stated.iter().filter(|kernel| kernel.kernel == name).flat_map(figures).collect();
    object.kernels.iter().map(|name| (name.as_str(), figures_of(name.as_str()))).collect()
}

fn as_json(object: &CodeObject) -> Value {
    let kernel = |(name, figures): (&str, Vec<(&str, u32)>)| {
        let figures = figures.into_iter().map(|(key, figure)| (key, json!(figure)));
        Value::from_iter([("name", json!(name))].into_iter().chain(figures))
    };
    json!({
        "recipe": object.recipe,
        "size": object.code.len(),
        "sha256": Digest::of(&object.code),
        "kernels": Value::from_iter(kernels(object).into_iter().map(kernel)),
    })
}

fn as_text(object: &CodeObject) -> String {
    let (recipe, kernels) = (&object.recipe, kernels(object));
    let headings =
        kernels.first().iter().flat_map(|(_, figures)| figures).map(|(name, _)| *name).collect::<Vec<_>>();
    let mut rows = vec![["kernel"].iter().chain(&headings).map(|name| name.replace('_', " ")).collect()];
    for (name, figures) in &kernels {
        let cells = figures.iter().map(|(_, figure)| figure.to_string());
        rows.push([name.escape_debug().to_string()].into_iter().chain(cells).collect());
    }
    let driver = if recipe.driver.is_empty() { "none" } else { &recipe.driver };
    [
        format!("{}: {} bytes", recipe.architecture.escape_debug(), grouped(object.code.len())),
        format!("sha256    {:?}", Digest::of(&object.code)),
        format!("source    {:?}", recipe.source),
        format!("settings  {:?}", recipe.settings),
        format!("options   {:?}", recipe.options),
        format!("compiler  {}", recipe.compiler.escape_debug()),
        format!("driver    {}", driver.escape_debug()),
        console::table(&rows),
    ]
    .join("\n")
}
