//! What is printed of a reconstruction.

use super::console::{self, counted, grouped};
use super::job::{Task, Written};
use crate::Reconstruction;
use crate::output::run;
use itstrack_core::data::{Stage, StageCosts};
use std::path::Path;
use std::time::Duration;

pub fn tell_task(
    task: Task<Written>,
    folder: &Path,
    known_warnings: &[String],
    tell_more: fn(&Reconstruction),
) {
    let place = folder.display();
    match task {
        Task::Done(run) => {
            let tracks = grouped(run.count("tracks").unwrap_or(0));
            console::tell(format_args!("skipped: {place} is done already, with {tracks} tracks"));
        }
        Task::Open { made, reading, damage } => {
            if let Some(damage) = damage {
                console::warning(format_args!("{place} was not whole, and is redone: {damage}"));
            }
            tell_more(&made.rest);
            tell_outcome(&made, known_warnings, folder, reading);
        }
    }
}

pub fn tell_details(result: &Reconstruction) {
    console::tell(format_args!("\n{}\n\n{}\n", pass_table(result), stage_table(&result.output.costs)));
    let [x, y] = result.beam();
    let source = if result.settings.beam.is_some() { "given" } else { "estimated" };
    let (detector, bz) = (result.info.detector.name(), result.settings.bz.unwrap_or_default());
    console::tell(format_args!("detector {detector}, field {bz} T, beam at ({x:.4}, {y:.4}) cm ({source})"));
    if result.settings.v0 {
        let count =
            |pdg: i32| grouped(result.output.v0s.iter().filter(|v0| v0.pdg.abs() == pdg).count() as u64);
        let ([kaons, lambdas, photons], all) =
            ([310, 3122, 22].map(count), grouped(result.v0s().len() as u64));
        console::tell(format_args!(
            "of {all} V0s, {kaons} are selected as K0s, {lambdas} as Λ and {photons} as γ"
        ));
    }
}

fn tell_outcome(written: &Written, known_warnings: &[String], folder: &Path, reading: Duration) {
    let &Written { rest: ref result, tracks, writing } = written;
    super::kernels::tell_profile(result);
    tell_warnings(result, known_warnings);
    let skipped = match result.output.summary.skipped_rofs {
        0 => String::new(),
        count => format!(" ({} skipped)", grouped(count)),
    };
    let [reading, working, writing] = [reading, result.elapsed, writing].map(|time| 1e3 * time.as_secs_f64());
    console::tell(format_args!(
        "{} in {}{skipped} gave {} and {} in {working:.1} ms\n\
             wrote {} (reading took {reading:.0} ms, and writing {writing:.0} ms)",
        counted(result.info.clusters as u64, "cluster", "clusters"),
        counted(run::rof_count(result), "readout frame", "readout frames"),
        counted(result.vertices().len() as u64, "vertex", "vertices"),
        counted(tracks as u64, "track", "tracks"),
        folder.display(),
    ));
}

/// Shows a frame's own warnings. The tracker's were shown when it was opened.
pub fn tell_warnings(result: &Reconstruction, known: &[String]) {
    result.warnings().iter().filter(|warning| !known.contains(warning)).for_each(console::warning);
}

fn pass_table(result: &Reconstruction) -> String {
    let mut rows = Vec::new();
    for (number, counts) in run::pass_counts(result).enumerate() {
        if number == 0 {
            rows.push(["pass"].into_iter().chain(counts.map(|(name, _)| name)).map(String::from).collect());
        }
        rows.push([number.to_string()].into_iter().chain(counts.map(|(_, count)| grouped(count))).collect());
    }
    let summary = &result.output.summary;
    format!(
        "{} lines gave {} seeding vertices\n{}",
        grouped(summary.lines),
        grouped(summary.seed_vertices),
        console::table(&rows)
    )
}

pub fn stage_table(costs: &StageCosts) -> String {
    let mut rows = vec![["stage", "ms", "MB"].map(String::from).to_vec()];
    for (stage, cost) in Stage::ALL.iter().zip(costs).filter(|(_, cost)| **cost != Default::default()) {
        rows.push(vec![
            stage.name().into(),
            format!("{:.2}", cost.milliseconds),
            format!("{:.1}", cost.bytes as f64 / 1e6),
        ]);
    }
    console::table(&rows)
}
