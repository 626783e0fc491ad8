//! The table of V0s. `docs/files.md` explains each column.

use super::tables::Builder;
use crate::result::Reconstruction;
use crate::result::v0s::V0;
use arrow_array::RecordBatch;

pub fn table(result: &Reconstruction) -> RecordBatch {
    let rof = |v0: V0| (result.output.vertices[v0.vertex].rof, v0);
    let v0s: Vec<_> = result.v0s().map(rof).collect();
    let mut table = Builder::new(&v0s);
    table.rof_columns(&result.info, |(rof, _)| *rof);
    table.column("vertex", |(_, v0)| v0.vertex as i32);
    table.column("positive", |(_, v0)| v0.positive as i32);
    table.column("negative", |(_, v0)| v0.negative as i32);
    table.column("pdg", |(_, v0)| v0.pdg);
    table.column("hypothesis", |(_, v0)| v0.hypothesis);
    table.column("mass", |(_, v0)| v0.mass);
    table.column("sigma_mass", |(_, v0)| v0.sigma_mass);
    for (number, name) in ["k0s", "lambda", "antilambda", "gamma"].into_iter().enumerate() {
        table.column(format!("mass_{name}"), move |(_, v0)| v0.masses[number]);
    }
    let mut vector = |prefix: &str, of: fn(&V0) -> [f32; 3]| {
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            table.column(format!("{prefix}{name}"), move |(_, v0)| of(v0)[axis]);
        }
    };
    vector("", |v0| v0.position);
    vector("p", |v0| v0.momentum);
    vector("positive_p", |v0| v0.positive_momentum);
    vector("negative_p", |v0| v0.negative_momentum);
    table.covariance_columns("", &["x", "y", "z"], |(_, v0), index| v0.covariance[index]);
    table.covariance_columns("", &["px", "py", "pz"], |(_, v0), index| v0.momentum_covariance[index]);
    table.column("decay_length", |(_, v0)| v0.decay_length);
    table.column("cos_pointing", |(_, v0)| v0.cos_pointing);
    table.column("daughter_dca", |(_, v0)| v0.daughter_dca);
    table.column("alpha", |(_, v0)| v0.alpha);
    table.column("qt", |(_, v0)| v0.qt);
    table.column("chi2", |(_, v0)| v0.chi2);
    table.column("pointing_chi2", |(_, v0)| v0.pointing_chi2);
    table.column("score", |(_, v0)| v0.score);
    table.finish(|_| false)
}
