//! `itstrack selftest`: every device against one thread of the CPU.

use super::{Outcome, console};
use crate::base::error::{Error, Result};
use crate::base::staging::Staging;
use crate::evaluate::Study;
use crate::simulate::Effect;
use crate::table::{Kind, Table, Values};
use crate::{
    Alignment, Backend, Clusters, Detector, Device, Reconstruction, Settings, Simulation, System, Tracker,
    WriteOptions,
};
use crate::{ChipTables, CompactCluster, Pixel, ReadOptions};
use clap::ValueEnum;
use itstrack_core::data::Movement;
use itstrack_core::data::UNLISTED_SHAPE;
use std::fmt::Debug;

/// Same bits prove nothing if the reference is wrong, so it must find this share of complete primaries.
const MIN_EFFICIENCY: f64 = 0.9;

/// The different frames of the stream. The number in flight is no multiple of it, so none is followed by itself.
const STREAM_FRAMES: u64 = 5;
/// A pipeline records its second frame and replays its third, and up to eight share the stream.
const STREAM_LENGTH: usize = 20;

#[derive(clap::Args)]
pub struct Selftest {
    /// Test only this back end's devices, and fail if it has none
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    backend: Backend,
}

/// A frame, and the settings under which it is reconstructed.
struct Case {
    name: &'static str,
    clusters: Clusters,
    settings: Settings,
}

impl Case {
    fn run(&self, tracker: &mut Tracker) -> Result<Reconstruction> {
        tracker.set_settings(self.settings.clone())?;
        tracker.reconstruct(&tracker.load(&self.clusters)?)
    }
}

fn pp() -> Simulation {
    Simulation { rofs: Some(24), ..Simulation::default() }
}

fn cases() -> Result<Vec<Case>> {
    let pbpb = Simulation {
        system: System::Pbpb,
        rofs: Some(2),
        collisions: Some(2.0),
        multiplicity: Some(1200),
        ..pp()
    };
    let options = "estimate_beam=true; delta_rof=1; shared_clusters=1; short_primaries=true";
    let case = |(name, simulation, assignments): (_, Simulation, _)| {
        let mut settings = Settings::default();
        settings.set_all(assignments)?;
        Ok(Case { name, clusters: simulation.run(&Detector::default())?.clusters().clone(), settings })
    };
    let list = [
        ("pp, async", pp(), ""),
        ("Pb-Pb, async", pbpb.clone(), ""),
        ("Pb-Pb, V0s and hits", pbpb.clone(), "v0=true; hits=true"),
        ("Pb-Pb, sync", pbpb, "mode=sync"),
        ("pp, reversed field and options", Simulation { bz: Some(-0.2), ..pp() }, options),
        ("pp, piled up", Simulation { rofs: Some(1), collisions: Some(120.0), ..pp() }, "mode=sync"),
        ("pp, no field", Simulation { bz: Some(0.0), ..pp() }, ""),
        ("pp, cosmics", Simulation { rofs: Some(4), ..pp() }, "mode=cosmics"),
        ("no clusters", Simulation { rofs: Some(0), ..pp() }, ""),
    ];
    let mut aligned = case(("pp, with an alignment", pp(), ""))?;
    aligned.clusters = aligned.clusters.with_alignment(&slight_alignment()?)?;
    let readouts = ["pp, pixels", "pp, compact clusters"].into_iter().zip(readouts()?);
    let readouts =
        readouts.map(|(name, clusters)| Ok(Case { name, clusters, settings: Settings::default() }));
    list.into_iter().map(case).chain([Ok(aligned)]).chain(readouts).collect()
}

/// It moves each layer in every way, but so little that the tracks are still found.
fn slight_alignment() -> Result<Alignment> {
    let layers = 0..Detector::default().layer_count() as u8;
    let movement = |layer: u8| {
        let size = f32::from(layer) - 2.5;
        Movement {
            pivot: [0.5, -1.0, 2.0],
            shift: [1e-4, -2e-4, 3e-4].map(|cm| size * cm),
            turn: [3e-5, 2e-5, -size * 1e-5],
        }
    };
    Alignment::of_parts(layers.clone().map(|layer| (layer, None)).collect(), layers.map(movement).collect())
        .map_err(Error::Input)
}

/// The pixels of a detector as operated, and the first pixel of each group of rows as a compact cluster.
fn readouts() -> Result<[Clusters; 2]> {
    let scratch = Staging::scratch()?;
    let folder = &scratch.path().join("frame");
    let operated = Simulation { rofs: Some(6), operated: Effect::value_variants().to_vec(), ..pp() };
    operated.run(&Detector::default())?.write(folder, false)?;
    let [chips, dead_chips, hot_pixels] =
        ["chips.csv.gz", "dead_chips.csv", "hot_pixels.csv"].map(|name| Some(folder.join(name)));
    let tables = ChipTables::read(&ReadOptions { chips, dead_chips, hot_pixels, ..ReadOptions::default() })?;
    let columns = Table::open(&folder.join("pixels.parquet"), &|_| true)?
        .read_named(&["rof", "chip", "row", "col"], Kind::Whole)?;
    let columns: Vec<Vec<i64>> = columns.into_iter().map(Values::into_whole).collect();
    let pixel = |nth: usize| Pixel {
        chip: columns[1][nth] as u16,
        row: columns[2][nth] as u16,
        col: columns[3][nth] as u16,
    };
    let pixels: Vec<Pixel> = (0..columns[0].len()).map(pixel).collect();
    let (rof, pattern_id) = (&columns[0], UNLISTED_SHAPE as u16);
    let is_first = |&nth: &usize| {
        nth == 0
            || pixels[nth - 1].chip != pixels[nth].chip
            || pixels[nth].row.abs_diff(pixels[nth - 1].row) > 1
    };
    let (rofs, compact): (Vec<_>, Vec<_>) = (0..pixels.len())
        .filter(is_first)
        .map(|nth| (rof[nth], CompactCluster { pixel: pixels[nth], pattern_id }))
        .unzip();
    Ok([
        Clusters::from_pixels(&tables, rof, &pixels)?.with_bz(0.5)?,
        Clusters::from_compact(&tables, &rofs, &compact, &[1, 1, 0x80].repeat(compact.len()))?
            .with_bz(0.5)?,
    ])
}

/// Frames of about one size, which a GPU replays as a graph, each with the reference's result.
fn stream(reference: &mut Tracker) -> Result<Vec<(Clusters, Reconstruction)>> {
    let simulate = |seed| {
        let busy = Simulation { rofs: Some(1), collisions: Some(8.0), multiplicity: Some(8), seed, ..pp() };
        Ok(busy.run(&Detector::default())?.clusters().clone())
    };
    let mut frames: Vec<Clusters> = (1..=STREAM_FRAMES).map(simulate).collect::<Result<_>>()?;
    // A graph serves frames that are smaller than its own.
    frames.sort_by_key(|clusters| std::cmp::Reverse(clusters.len()));
    reference.set_settings(Settings::default())?;
    let solve =
        |clusters| reference.reconstruct(&reference.load(&clusters)?).map(|result| (clusters, result));
    frames.into_iter().map(solve).collect()
}

impl Selftest {
    pub fn run(self) -> Result<Outcome> {
        let devices = self.backend.devices()?;
        let cases = cases()?;
        let mut one_thread = Tracker::new(Settings { threads: 1, ..Settings::default() }, Backend::Cpu)?;
        let references: Vec<Reconstruction> =
            cases.iter().map(|case| case.run(&mut one_thread)).collect::<Result<_>>()?;
        let stream = stream(&mut one_thread)?;
        let efficiency = efficiency(&references[0])?;
        let mut passed = efficiency >= MIN_EFFICIENCY;
        let verdict = if passed { "ok" } else { "FAILED" };
        console::answer(format_args!(
            "{}, the reference\n  {verdict:<7}finds {:.1}% of simulated primaries complete",
            one_thread.device(),
            100.0 * efficiency
        ))?;
        let has_another =
            self.backend == Backend::Auto || devices.iter().any(|device| !device.is_unusable_cpu);
        for device in &devices {
            if device.is_unusable_cpu && has_another {
                console::answer(format_args!("not tested: {device}"))?;
                continue;
            }
            if let Some(reason) = device.why_not_by_default().filter(|_| self.backend == Backend::Auto) {
                console::answer(format_args!("not tested: {device}: {reason}"))?;
                continue;
            }
            console::answer(device)?;
            passed &= test_device(device, &cases, &references, &stream)?;
        }
        if self.backend == Backend::Auto {
            Backend::REAL
                .iter()
                .filter_map(|backend| backend.devices().err())
                .try_for_each(|error| console::answer(format_args!("not tested: {error}")))?;
        }
        console::answer(if passed { "passed" } else { "FAILED" })?;
        Ok(if passed { Outcome::Success } else { Outcome::Failure })
    }
}

fn efficiency(of_pp: &Reconstruction) -> Result<f64> {
    let scratch = Staging::scratch()?;
    let folder = &scratch.path().join("frame");
    pp().run(&Detector::default())?.write(folder, false)?;
    of_pp.write(folder, &WriteOptions::default())?;
    Ok(Study::read(folder, folder, Default::default())?.figures()["efficiency_full"].as_f64().unwrap_or(0.0))
}

fn test_device(
    device: &Device,
    cases: &[Case],
    references: &[Reconstruction],
    stream: &[(Clusters, Reconstruction)],
) -> Result<bool> {
    let kernels = super::kernels::CompileOptions::default().options();
    let mut tracker =
        match Tracker::with_kernels(Settings::default(), device.backend, device.number, &kernels) {
            Ok(tracker) => tracker,
            Err(error) => return console::answer(format_args!("  FAILED {error}")).map(|()| false),
        };
    let mut passed = true;
    for (case, reference) in cases.iter().zip(references) {
        let outcome = case
            .run(&mut tracker)
            .map_err(|error| error.to_string())
            .and_then(|result| same(&result, reference));
        passed &= outcome.is_ok();
        console::answer(match outcome {
            Ok(()) => format!(
                "  ok     {}: the same {} vertices and {} tracks",
                case.name,
                reference.vertices().len(),
                reference.tracks().len()
            ),
            Err(problem) => format!("  FAILED {}: {problem}", case.name),
        })?;
    }
    let outcome = test_stream(&mut tracker, stream);
    console::answer(match &outcome {
        Ok(replayed) => {
            format!("  ok     a stream: the same {STREAM_LENGTH} frames, {replayed} of them replayed")
        }
        Err(problem) => format!("  FAILED a stream: {problem}"),
    })?;
    Ok(passed && outcome.is_ok())
}

/// How many frames were replayed as a graph, or what was wrong with the first that differed.
fn test_stream(tracker: &mut Tracker, frames: &[(Clusters, Reconstruction)]) -> Result<usize, String> {
    let check = |tracker: &mut Tracker,
                 (nth, (clusters, reference)): (usize, &(Clusters, Reconstruction))| {
        let result = tracker.load(clusters).and_then(|frame| tracker.reconstruct(&frame));
        let result = result.map_err(|error| format!("frame {nth}: {error}"))?;
        same(&result, reference).map_err(|problem| format!("frame {nth}: {problem}"))?;
        // Only a replay is not timed.
        Ok(usize::from(result.stage_times().all(|(_, time)| time.is_zero())))
    };
    let (inputs, mut outcomes) = (frames.iter().cycle().take(STREAM_LENGTH).enumerate(), Vec::new());
    tracker
        .set_settings(Settings::default())
        .and_then(|()| tracker.stream(inputs, check, |outcome| outcomes.push(outcome)))
        .map_err(|error| error.to_string())?;
    outcomes.into_iter().sum()
}

fn same(result: &Reconstruction, reference: &Reconstruction) -> Result<(), String> {
    let (output, expected) = (&result.output, &reference.output);
    same_bits("vertices", &output.vertices, &expected.vertices)?;
    same_bits("tracks", &output.tracks, &expected.tracks)?;
    same_bits("trail", &output.trails, &expected.trails)?;
    same_bits("V0", &output.v0s, &expected.v0s)?;
    if let Some((made, expected)) = output.clusters.as_ref().zip(expected.clusters.as_ref()) {
        same_bits("clusters", &made.sources, &expected.sources)?;
        same_bits("clusters' errors", &made.errors, &expected.errors)?;
        for (made, expected) in [(&made.x, &expected.x), (&made.y, &expected.y), (&made.z, &expected.z)] {
            same_bits("clusters' positions", made, expected)?;
        }
    }
    if output.summary != expected.summary {
        return Err(format!(
            "the counts differ\n{:?}\nagainst the reference's\n{:?}",
            output.summary, expected.summary
        ));
    }
    Ok(())
}

fn same_bits<T: bytemuck::Pod + Debug>(what: &str, records: &[T], expected: &[T]) -> Result<(), String> {
    match records.iter().zip(expected).position(|(a, b)| bytemuck::bytes_of(a) != bytemuck::bytes_of(b)) {
        Some(row) => Err(format!(
            "{what} part at row {row}\n{:?}\nagainst the reference's\n{:?}",
            records[row], expected[row]
        )),
        None if records.len() != expected.len() => {
            Err(format!("{} {what} against the reference's {}", records.len(), expected.len()))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::same_bits;

    #[test]
    fn records_that_are_equal_as_numbers_but_not_as_bits_differ() {
        assert!(same_bits("tracks", &[1.0_f32, 0.0], &[1.0, 0.0]).is_ok());
        assert!(same_bits("tracks", &[1.0_f32, 0.0], &[1.0, -0.0]).unwrap_err().contains("row 1"));
        assert!(same_bits("tracks", &[1.0_f32], &[1.0, 0.0]).is_err());
    }
}
