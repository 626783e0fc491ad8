//! Frames that the caller fills, and frames in flight. The ordinary way, from `Clusters`, gives what is expected.

use crate::support::Desk;
use itstrack::{
    Backend, ChipTables, Clusters, Columns, CompactCluster, Detector, FrameBuffer, FrameKind, FrameLayout,
};
use itstrack::{Pixel, ReadOptions, Reconstruction, Settings, Simulation, Tracker};

fn tracker(backend: Backend) -> Tracker {
    let mut settings = Settings::default();
    settings.set_all("bz=0.5; threads=2").unwrap();
    Tracker::new(settings, backend).unwrap()
}

fn simulated(rofs: u32, seed: u64) -> Columns {
    let mut simulation = Simulation::default();
    (simulation.rofs, simulation.seed) = (Some(rofs), seed);
    simulation.run(&Detector::default()).unwrap().clusters().columns().clone()
}

/// A frame with a readout frame for each run of `rofs`, and an empty one at the end.
fn with_rofs(tracker: &Tracker, mut layout: FrameLayout, rofs: &[i64]) -> FrameBuffer {
    let runs = || rofs.chunk_by(|a, b| a == b);
    (layout.rows, layout.rofs) = (rofs.len(), runs().count() + 1);
    let mut frame = tracker.new_frame(&layout).unwrap();
    let columns = frame.columns().unwrap();
    for (nth, run) in runs().enumerate() {
        (columns.rof_numbers[nth], columns.rof_sizes[nth]) = (run[0], run.len() as u32);
    }
    frame
}

fn filled(tracker: &Tracker, from: &Columns, mut layout: FrameLayout) -> FrameBuffer {
    (layout.has_alpha, layout.has_errors) = (true, !from.sigma_z.is_empty());
    layout.has_chip = !from.chip.is_empty();
    let mut frame = with_rofs(tracker, layout, &from.rof);
    let to = frame.columns().unwrap();
    to.layer.copy_from_slice(&from.layer);
    to.chip.copy_from_slice(&from.chip);
    for (to, from) in [(to.x, &from.x), (to.y, &from.y), (to.z, &from.z), (to.alpha, &from.alpha)] {
        to.copy_from_slice(from);
    }
    to.errors.iter_mut().enumerate().for_each(|(row, own)| *own = [from.sigma_rphi[row], from.sigma_z[row]]);
    frame
}

/// The tables and the warnings, or the error.
fn outcome(result: itstrack::Result<Reconstruction>) -> Result<impl PartialEq + std::fmt::Debug, String> {
    let parts = |own: Reconstruction| {
        (own.track_table(), own.vertex_table(), own.cluster_table(), own.warnings().to_vec())
    };
    result.map(parts).map_err(|error| error.to_string())
}

/// Gives the number of tracks, or the error.
#[track_caller]
fn assert_same(
    tracker: &Tracker,
    frame: &FrameBuffer,
    clusters: itstrack::Result<Clusters>,
) -> Result<usize, String> {
    let expected = clusters.and_then(|clusters| tracker.submit(clusters).wait());
    let tracks = expected.as_ref().map(|result| result.tracks().len()).map_err(ToString::to_string);
    assert_eq!(outcome(tracker.submit(frame).wait()), outcome(expected));
    tracks
}

#[test]
fn filled_clusters_give_the_tracks_warnings_and_errors_of_any_others() {
    type Change = fn(&mut Columns);
    let changes: [(Change, &str); 11] = [
        (|_| (), ""),
        (|all| all.rof.iter_mut().for_each(|rof| *rof = 7 - *rof), ""),
        (|all| all.rof.iter_mut().for_each(|rof| *rof %= 2), ""),
        (|all| all.alpha.iter_mut().for_each(|alpha| *alpha = alpha.rem_euclid(std::f32::consts::TAU)), ""),
        (|all| (all.sigma_rphi, all.sigma_z) = (vec![4e-4; all.x.len()], vec![7e-4; all.x.len()]), ""),
        (|all| [&mut all.x, &mut all.y].into_iter().flatten().for_each(|value| *value *= 1.03), ""),
        (|all| (all.sigma_rphi, all.sigma_z) = (vec![4e-4; all.x.len()], vec![0.0; all.x.len()]), "sigma_z"),
        (|all| all.z[700] = f32::NAN, "row 700: z is NaN"),
        (|all| all.layer[3] = 7, "row 3: layer 7"),
        (|all| all.alpha[5] += 2.0, "row 5: alpha"),
        (|all| all.rof[0] = -1, "row 0: the readout frame is -1"),
    ];
    let (tracker, sound) = (tracker(Backend::Cpu), simulated(4, 1));
    for (change, error) in changes {
        let mut columns = sound.clone();
        change(&mut columns);
        let frame = filled(&tracker, &columns, FrameLayout::default());
        match assert_same(&tracker, &frame, Clusters::new(&Detector::default(), columns)) {
            Ok(tracks) => assert!(error.is_empty() && tracks > 20, "{tracks} tracks in place of `{error}`"),
            Err(message) => assert!(!error.is_empty() && message.contains(error), "{message}"),
        }
    }
}

#[test]
fn filled_frames_of_a_running_detector_give_what_any_others_do() {
    let (desk, tracker) = (Desk::simulating("--rofs 3 --noise 20 --operated"), tracker(Backend::Cpu));
    let mut options = ReadOptions::default();
    [options.chips, options.hot_pixels] =
        ["chips.csv.gz", "hot_pixels.csv"].map(|name| Some(desk.path("frame").join(name)));
    let (tables, sheet) = (ChipTables::read(&options).unwrap(), desk.sheet("frame/pixels"));
    let layout = |kind, pattern_bytes, tables: &ChipTables| {
        let mut layout = FrameLayout::default();
        (layout.kind, layout.pattern_bytes, layout.tables) = (kind, pattern_bytes, Some(tables.clone()));
        layout
    };
    let rofs: Vec<i64> = sheet["rof"].iter().map(|&rof| rof as i64).collect();
    let [chips, rows, cols] = ["chip", "row", "col"].map(|name| &sheet[name]);
    let pixel = |nth: usize| Pixel { chip: chips[nth] as u16, row: rows[nth] as u16, col: cols[nth] as u16 };
    type Change = fn(&mut [Pixel], &mut Vec<u8>);
    let changes: [(Change, [bool; 2]); 8] = [
        (|_, _| (), [true, true]),
        (|pixels, _| pixels.swap(1, 300), [true, true]),
        (|pixels, _| pixels[1] = pixels[0], [true, true]),
        (|pixels, _| pixels[0].row = 512, [false, false]),
        (|pixels, _| pixels[pixels.len() - 1].chip = 60_000, [false, false]),
        (|_, patterns| patterns[5] = 0x40, [true, false]),
        (|_, patterns| patterns.push(0), [true, false]),
        (|pixels, patterns| (pixels[0].col, patterns[1]) = (1023, 2), [true, false]),
    ];
    for (change, are_sound) in changes {
        let (mut pixels, mut patterns) =
            (Vec::from_iter((0..rofs.len()).map(pixel)), [1, 1, 0x80].repeat(rofs.len()));
        change(&mut pixels, &mut patterns);
        let mut frame = with_rofs(&tracker, layout(FrameKind::Pixels, 0, &tables), &rofs);
        frame.columns().unwrap().pixels.copy_from_slice(&pixels);
        let of_pixels = assert_same(&tracker, &frame, Clusters::from_pixels(&tables, &rofs, &pixels));

        let compact: Vec<_> =
            pixels.iter().map(|&pixel| CompactCluster { pixel, pattern_id: 2047 }).collect();
        let mut frame = with_rofs(&tracker, layout(FrameKind::Compact, patterns.len(), &tables), &rofs);
        frame.columns().unwrap().compact.copy_from_slice(&compact);
        frame.columns().unwrap().patterns.copy_from_slice(&patterns);
        let of_compact =
            assert_same(&tracker, &frame, Clusters::from_compact(&tables, &rofs, &compact, &patterns));
        assert_eq!([of_pixels, of_compact].map(|tracks| tracks.is_ok_and(|tracks| tracks > 10)), are_sound);
    }

    let shift = r#"NR == 1 { for (; $z != "cz"; z++); } NR > 1 && $1 % 2 { $z += 0.001 } 1"#;
    desk.shell(&format!("gzip -dc frame/chips.csv.gz | awk -F, -v OFS=, '{shift}' > moved.csv"));
    options.dead_chips = Some(desk.path("frame/dead_chips.csv"));
    (options.alignment, options.keep_chips) = (Some(desk.path("moved.csv")), true);
    let (moved, mut columns) = (
        ChipTables::read(&options).unwrap(),
        Clusters::read(desk.path("frame"), &options).unwrap().columns().clone(),
    );
    columns.size.clear();
    let frame = filled(&tracker, &columns, layout(FrameKind::Clusters, 0, &moved));
    let clusters = Clusters::new(&Detector::default(), columns).unwrap().with_chips(&moved);
    assert!(assert_same(&tracker, &frame, clusters).unwrap() > 10);
}

fn assert_frames_in_flight_keep_their_own_settings(backend: Backend) {
    let (mut reference, mut tracker) = (tracker(Backend::Cpu), tracker(backend));
    let (mut expected, mut in_flight) = (Vec::new(), Vec::new());
    for (nth, rofs) in [5, 3, 6, 1, 4, 5, 2, 6, 3, 5, 4, 6].into_iter().enumerate() {
        let (columns, mut settings) = (simulated(rofs, nth as u64), tracker.settings().clone());
        settings.beam = (nth % 4 != 3).then_some([0.03 + 1e-4 * nth as f64, -0.02]);
        (settings.delta_rof, settings.diamond) = ((nth % 3 == 1).into(), nth % 5 == 2);
        settings.max_memory = (nth == 8).then_some(1 << 28);
        [&mut reference, &mut tracker]
            .into_iter()
            .for_each(|each| each.set_settings(settings.clone()).unwrap());
        expected.push(reference.submit(Clusters::new(&Detector::default(), columns.clone()).unwrap()).wait());
        in_flight.push((settings, filled(&tracker, &columns, FrameLayout::default())));
    }
    let mut submit = |(settings, frame): (Settings, FrameBuffer)| {
        tracker.set_settings(settings).unwrap();
        tracker.submit(&frame)
    };
    let in_flight: Vec<_> = in_flight.into_iter().map(&mut submit).collect();
    drop(tracker);
    for (pending, expected) in in_flight.into_iter().zip(expected).rev() {
        assert_eq!(outcome(pending.wait()).unwrap(), outcome(expected).unwrap());
    }
}

#[test]
fn frames_in_flight_keep_their_own_settings_and_outlive_their_tracker() {
    assert_frames_in_flight_keep_their_own_settings(Backend::Cpu);
}

#[test]
#[ignore = "needs PoCL"]
fn frames_in_flight_on_a_device_give_the_cpus_bits() {
    assert_frames_in_flight_keep_their_own_settings(Backend::Opencl);
}

#[test]
#[ignore = "needs PoCL"]
fn a_dead_area_counts_on_a_device_also_after_frames_without_one() {
    let (reference, device, whole) = (tracker(Backend::Cpu), tracker(Backend::Opencl), simulated(60, 1));
    let mut holed = whole.clone();
    for row in (0..whole.x.len()).filter(|&row| whole.layer[row] == 3) {
        // Those of a dead stave are put out of the way of their tracks.
        if whole.y[row].atan2(whole.x[row]).abs() < 0.2 {
            (holed.x[row], holed.y[row]) = (-whole.x[row], -whole.y[row]);
            holed.alpha[row] += std::f32::consts::PI;
        }
    }
    for columns in [&whole, &whole, &holed, &holed, &whole] {
        let result = |tracker: &Tracker| {
            outcome(tracker.submit(Clusters::new(&Detector::default(), columns.clone()).unwrap()).wait())
                .unwrap()
        };
        assert!(result(&device) == result(&reference));
    }
}

#[test]
fn a_frame_cannot_be_filled_until_it_is_done() {
    let tracker = tracker(Backend::Cpu);
    let mut frame = filled(&tracker, &simulated(2, 1), FrameLayout::default());
    let ((open, gate), input) = (std::sync::mpsc::channel(), itstrack::FrameInput::from(&frame));
    let pending =
        tracker.submit_with(move || Ok((input, gate.recv().unwrap())), |result, word: &str| (result, word));
    assert!(frame.columns().is_none() && !pending.is_done_within(std::time::Duration::ZERO));
    open.send("read").unwrap();
    let (result, word) = pending.wait().unwrap();
    assert!(frame.columns().is_some() && word == "read" && result.tracks().len() > 0);
}
