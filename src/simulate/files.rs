//! A simulated frame as a folder that `reco` and `evaluate` read.

use super::{SimulatedFrame, operated};
use crate::base::error::Result;
use crate::base::folder::{self, Folder};
use crate::base::inputs::Inputs;
use crate::base::stored::{self, FORMAT_VERSION};
use crate::geometry::detector::Detector;
use crate::output::tables::Builder;
use crate::table::Format;
use arrow_array::RecordBatch;
use serde_json::{Value, json};
use std::path::Path;

/// Without the first, which is written last, the folder is no input.
const FILES: &[&str] =
    &["clusters.parquet", "particles.parquet", "collisions.parquet", "set.json", "detector.toml"];

fn holds_operated_frame(folder: &Path) -> bool {
    let facts = stored::read_text(&folder.join("set.json")).unwrap_or_default();
    serde_json::from_str::<Value>(&facts).is_ok_and(|facts| facts["operated"].is_array())
}

impl SimulatedFrame {
    /// Writes its clusters, particles, collisions and `set.json` into `folder`, whole or not at all. An operated
    /// frame also has pixels, chips, and the maps of its faults.
    pub fn write(&self, folder: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        self.write_sparing(folder.as_ref(), overwrite, &Inputs::default())
    }

    pub(crate) fn write_sparing(&self, target: &Path, overwrite: bool, inputs: &Inputs) -> Result<()> {
        let check = || {
            // An earlier frame's pixels and maps go with it. Beside a plain frame, such files are the user's own.
            let is_operated = self.operation.is_some() || holds_operated_frame(target);
            let names = [FILES, if is_operated { &operated::FILES } else { &[] }].concat();
            folder::check(target, &names, overwrite, &[inputs])
        };
        Folder::write(target, check, |folder| {
            folder.add_table("clusters", self.cluster_table(), Format::Parquet)?;
            folder.add_table("particles", self.particle_table(), Format::Parquet)?;
            folder.add_table("collisions", self.collision_table(), Format::Parquet)?;
            let mut facts = self.facts();
            if let Some(operation) = &self.operation {
                operation.add_files(folder, &self.simulation)?;
                facts["operated"] = json!(self.simulation.effects());
            }
            if *self.clusters.detector() != Detector::default() {
                folder.add_bytes("detector.toml", self.clusters.detector().to_toml())?;
                facts["detector"] = "detector.toml".into();
            }
            folder.add_bytes("set.json", format!("{facts:#}\n"))
        })
    }

    /// The numbers of its collisions, and of the particles that left a cluster.
    pub(crate) fn counts(&self) -> (usize, usize) {
        (self.collisions.len(), self.particles.len())
    }

    fn facts(&self) -> Value {
        let simulation = &self.simulation;
        json!({
            "format_version": FORMAT_VERSION,
            "system": format!("{:?}", simulation.system).to_lowercase(),
            "rate_hz": (simulation.collisions_per_rof() * 1e9 / simulation.rof_length_ns()).round(),
            "rofs": simulation.rof_count(),
            "rof_length_ns": simulation.rof_length_ns(),
            "bz_tesla": self.clusters.conditions.bz,
            "beam_x": simulation.beam[0],
            "beam_y": simulation.beam[1],
            "misaligned": false,
            "seed": simulation.seed,
        })
    }

    fn cluster_table(&self) -> RecordBatch {
        let (columns, rows) = (self.clusters.columns(), Vec::from_iter(0..self.owners.len()));
        let mut table = Builder::new(&rows);
        table.column("rof", |&row| columns.rof[row] as u32);
        table.column("layer", |&row| columns.layer[row]);
        for (name, values) in
            [("x", &columns.x), ("y", &columns.y), ("z", &columns.z), ("alpha", &columns.alpha)]
        {
            table.column(name, move |&row| values[row]);
        }
        table.column("particle", |&row| self.owners[row]);
        self.operation.iter().for_each(|operation| operation.add_cluster_columns(&mut table));
        table.finish(|_| false)
    }

    fn particle_table(&self) -> RecordBatch {
        let (particles, rows) = (&self.particles, Vec::from_iter(0..self.particles.len()));
        let mut table = Builder::new(&rows);
        table.column("particle", |&row| row as i32);
        table.column("collision", |&row| particles[row].0);
        table.column("pdg", |&row| particles[row].1.pdg);
        table.column("charge", |&row| particles[row].1.charge);
        for (axis, name) in ["px", "py", "pz"].into_iter().enumerate() {
            table.column(name, move |&row| particles[row].1.momentum[axis] as f32);
        }
        for (axis, name) in ["vx", "vy", "vz"].into_iter().enumerate() {
            table.column(name, move |&row| particles[row].1.position[axis] as f32);
        }
        table.column("primary", |&row| particles[row].1.primary);
        table.finish(|_| false)
    }

    fn collision_table(&self) -> RecordBatch {
        let (collisions, rows) = (&self.collisions, Vec::from_iter(0..self.collisions.len()));
        let mut table = Builder::new(&rows);
        table.column("collision", |&row| row as i32);
        table.column("rof", |&row| collisions[row].rof);
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            table.column(name, move |&row| collisions[row].position[axis] as f32);
        }
        table.column("n_charged", |&row| collisions[row].charged);
        self.operation.iter().for_each(|operation| operation.add_collision_columns(&mut table));
        table.finish(|_| false)
    }
}
