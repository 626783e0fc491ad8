//! A user of the crate at version 0.1. It names every public item, and spells out the types that it relies on.

use itstrack::arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use itstrack::{
    Backend, Clusters, Columns, CutShort, Detector, Device, Error, Format, KernelOptions, Mode, Parameters,
    Pass, PerLayer, Pointing, Progress, ReadOptions, Reconstruction, Report, Result, Seeding, Settings,
    SimulatedFrame, Simulation, StoredRun, System, TimeFrame, Track, Tracker, Units, Vertex, WriteOptions,
    read_columns, result_folders, run_command,
};
use std::fmt::{Debug, Display};
use std::path::PathBuf;
use std::time::Duration;

fn simulated() -> Result<SimulatedFrame> {
    let mut simulation = Simulation::default();
    (simulation.system, simulation.rofs, simulation.seed) = (System::Pp, Some(3_u32), 5_u64);
    (simulation.bz, simulation.beam) = (Some(0.5_f64), [0.03_f64, -0.02]);
    (simulation.collisions, simulation.multiplicity) = (Some(2.0_f64), Some(15_u32));
    (simulation.pt, simulation.noise, simulation.efficiency) = (Some([0.5_f64, 2.0]), 5.0_f64, Some(1.0_f64));
    simulation.run(&Detector::default())
}

fn reconstruct(clusters: &Clusters) -> Result<Reconstruction> {
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu)?;
    let frame: TimeFrame = tracker.load(clusters)?;
    assert_eq!(frame.cluster_count(), clusters.len());
    tracker.reconstruct(&frame)
}

fn reader(table: RecordBatch) -> impl RecordBatchReader {
    RecordBatchIterator::new([Ok(table.clone())], table.schema())
}

#[test]
fn types_keep_their_traits() {
    fn shared<T: Debug + Send + Sync + 'static>() {}
    fn cloned<T: Clone + Debug + Send + Sync + 'static>() {}
    fn compared<T: Clone + Debug + PartialEq + Send + Sync + 'static>() {}
    fn copied<T: Copy + Debug + PartialEq>() {}
    fn equal<T: Eq>() {}
    fn shown<T: Display + serde::Serialize>() {}
    fn stored<T: serde::Serialize + serde::de::DeserializeOwned>() {}
    fn sent<T: Debug + Send + 'static>() {}
    fn thrown<T: std::error::Error + Send + Sync + 'static>() {}
    let _ =
        [shared::<Reconstruction>, shared::<TimeFrame>, shared::<Report>, sent::<Tracker>, thrown::<Error>];
    let _ = [cloned::<Clusters>, cloned::<Simulation>, cloned::<SimulatedFrame>, cloned::<Progress>];
    let _ = [cloned::<ReadOptions>, cloned::<WriteOptions>, cloned::<KernelOptions>, cloned::<StoredRun>];
    let _ = [compared::<Track>, compared::<Columns>, compared::<Detector>, compared::<Settings>];
    let _ = [
        compared::<Pass>,
        compared::<Seeding>,
        compared::<PerLayer>,
        compared::<Device>,
        compared::<CutShort>,
    ];
    let _ = [copied::<Parameters>, copied::<Vertex>, copied::<Backend>, copied::<Mode>, copied::<Pointing>];
    let _ = [copied::<Format>, copied::<Units>, copied::<System>, equal::<Device>, equal::<CutShort>];
    let _ = [equal::<Backend>, equal::<Mode>, equal::<Format>, shown::<Backend>, shown::<Device>];
    let _ = [stored::<Settings>, stored::<Pass>, stored::<Seeding>, stored::<Mode>, stored::<PerLayer>];
    let _: fn([&'static str; 1]) -> u8 = run_command;

    let _ = ([System::Pp, System::Pbpb], [Units::Cm, Units::Mm, Units::M]);
    let _ =
        ([Mode::Async, Mode::Sync, Mode::SyncMisaligned, Mode::Cosmics], [Pointing::Beam, Pointing::Nothing]);
    let backends = [Backend::default(), Backend::Cpu, Backend::Hip, Backend::Cuda, Backend::Opencl];
    assert_eq!(backends.map(|backend| backend.to_string()), ["auto", "cpu", "hip", "cuda", "opencl"]);
    assert_eq!((Backend::default(), Format::default()), (Backend::Auto, Format::Parquet));
}

#[test]
fn arrays_become_tracks_and_vertices() -> Result<()> {
    let given: Columns = simulated()?.clusters().columns().clone();
    let errors = vec![5e-4_f32; given.x.len()];
    let mut columns = Columns::default();
    (columns.rof, columns.layer) = (Vec::<i64>::clone(&given.rof), Vec::<u8>::clone(&given.layer));
    [columns.x, columns.y, columns.z, columns.alpha] = [given.x, given.y, given.z, given.alpha];
    [columns.sigma_rphi, columns.sigma_z] = [errors.clone(), errors];
    let detector = Detector::from_toml(&Detector::load("its2")?.to_toml())?;
    let clusters = Clusters::new(&detector, columns)?.with_bz(0.5_f64)?.with_beam(0.03_f64, -0.02_f64);
    assert!(!clusters.is_empty());
    assert_eq!((clusters.detector().name(), detector.layer_count()), ("its2", 7_usize));

    let result = reconstruct(&clusters)?;
    assert_eq!((result.beam(), result.device().backend), ([0.03_f32, -0.02], Backend::Cpu));
    assert_eq!((result.settings().bz, result.cut_short().len()), (Some(0.5), 0));
    let times: Vec<(&'static str, Duration)> = result.stage_times().collect();
    assert!(times.iter().any(|(stage, _)| *stage == "fit") && result.run_json().contains("\"counts\""));
    assert_eq!(result.track_table().num_rows(), result.tracks().len());
    assert_eq!(result.vertex_table().num_rows(), result.vertices().len());

    let is_whole = |track: &Track| track.vertex.is_some() && track.clusters.iter().all(Option::is_some);
    let whole: Vec<Track> = result.tracks().filter(is_whole).collect();
    assert!(whole.len() > 10, "{result:?}");
    let vertices: Vec<Vertex> = result.vertices().collect();
    whole.iter().for_each(|track| check_track(track, &vertices[track.vertex.unwrap()], clusters.columns()));
    Ok(())
}

fn check_track(track: &Track, vertex: &Vertex, columns: &Columns) {
    let (rof, rows): (u64, &Vec<Option<usize>>) = (track.rof, &track.clusters);
    assert_eq!(rows.iter().map(|row| columns.layer[row.unwrap()]).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5, 6]);
    let (pt, charge): (Option<f32>, Option<i8>) = (track.pt, track.charge);
    let [eta, phi, dca_xy, z, chi2]: [f32; 5] = [track.eta, track.phi, track.dca_xy, track.z, track.chi2];
    let [ndf, _pass]: [u32; 2] = [track.ndf, track.pass];
    assert!(eta.abs() < 2.0 && phi.abs() < 3.2 && dca_xy.abs() < 0.1 && chi2 > 0.0 && ndf == 9);
    assert!(!track.spans_rofs && rof == vertex.rof && rof as i64 == columns.rof[rows[0].unwrap()]);

    let (position, covariance): ([f32; 3], [f32; 6]) = (vertex.position, vertex.covariance);
    assert!((z - position[2]).abs() < 0.2 && covariance[5] > 0.0);
    assert!(vertex.contributors > 1_u32 && vertex.chi2 >= 0.0_f32);

    let Parameters { alpha, x, values, covariance, .. } = track.inner;
    let inner = Parameters::new(alpha, x, values, covariance);
    assert!((values[4] * pt.unwrap() - f32::from(charge.unwrap())).abs() < 1e-4);
    let [x, y, _]: [f32; 3] = track.outer.at_radius(50.0_f64, 0.5_f64).unwrap().position();
    assert!((x.hypot(y) - 50.0).abs() < 1e-3);
    let nearest: Option<Parameters> = inner.nearest_to([0.03_f64, -0.02], 0.5);
    assert!((nearest.unwrap().position()[2] - z).abs() < 1e-3);
}

#[test]
fn every_setting_is_a_field() -> Result<()> {
    let mut seeding = Seeding::default();
    (seeding.layers, seeding.pointing) = (vec![4_u32, 5, 6], Pointing::Vertex);
    [seeding.min_pt, seeding.mass, seeding.impact_xy, seeding.impact_z] = [0.3_f64, 0.14, 0.01, 0.01];
    [seeding.window, seeding.abundance, seeding.min_road_score, seeding.min_score] =
        [4.0_f64, 0.5, -5.0, 0.0];
    [seeding.min_length, seeding.max_holes, seeding.branches] = [7_u32, 0, 2];
    let mut pass = Pass::default();
    (pass.refresh_vertices, pass.seedings) = (false, vec![seeding]);

    let mut s = Settings::default();
    (s.mode, s.passes, s.beam) = (Mode::Sync, Some(vec![pass]), Some([0.03_f64, -0.02]));
    [s.bz, s.luminous_half_length, s.min_pt, s.window] = [0.5_f64, 20.0, 0.3, 4.0].map(Some);
    [s.estimate_beam, s.follower, s.diamond, s.short_primaries] = [false; 4];
    (s.systematic_error_rphi, s.systematic_error_z) = (PerLayer::All(1e-4), PerLayer::Each(vec![1e-4; 7]));
    (s.diamond_position, s.diamond_width) = (Some([0.0_f64; 3]), [1.0_f64; 3]);
    [s.delta_rof, s.shared_clusters, s.min_rof_clusters, s.min_vertex_contributors] = [0_u32; 4];
    [s.max_rof_clusters, s.max_vertex_contributors] = [Some(100_000_u32); 2];
    (s.fit_mass, s.work_limit, s.max_memory, s.threads) = (0.14_f64, 100.0_f64, Some(1_u64 << 30), 1_usize);
    let warning: Option<String> = s.set("delta_rof", "1")?;
    let warnings: Vec<String> = s.set_all("shared_clusters=1; ITSCATrackerParam.deltaRof=0")?;
    assert_eq!((warning, warnings, s.delta_rof, s.shared_clusters), (None, vec![], 0, 1));
    s.validate()?;

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("settings.toml"), s.to_toml()).unwrap();
    assert_eq!(Settings::load(folder.path().join("settings.toml"))?, Settings::from_toml(&s.to_toml())?);
    assert!(Settings::default().expanded(&Detector::default())?.passes.is_some());

    let mut kernels = KernelOptions::default();
    (kernels.bundle, kernels.block_size) = (None::<PathBuf>, None::<u32>);
    [kernels.cache, kernels.specialise, kernels.profile] = [false; 3];
    let mut tracker = Tracker::with_kernels(s.clone(), Backend::Cpu, 0_usize, &kernels)?;
    assert_eq!(tracker.settings(), &s);
    assert!(tracker.reconstruct(&tracker.load(simulated()?.clusters())?)?.tracks().len() > 10);
    Ok(())
}

#[test]
fn files_are_streamed_stored_and_resumed() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let inputs: Vec<PathBuf> = ["first", "second"].map(|name| folder.path().join(name)).into();
    inputs.iter().try_for_each(|input| simulated()?.write(input, false))?;
    let outputs: Vec<PathBuf> = result_folders(&inputs, &folder.path().join("out"))?;

    let mut read = ReadOptions::default();
    (read.detector, read.units, read.first_layer) = (Some(Detector::default()), Some(Units::Cm), 0_u8);
    (read.columns, read.only_where) =
        (vec![("rof".to_owned(), "rof".to_owned())], Vec::<(String, String)>::new());
    read.vertices = None::<PathBuf>;
    let mut write = WriteOptions::default();
    (write.format, write.overwrite) = (Format::Csv, true);
    let progress = |mode| {
        let mut settings = Settings::default();
        settings.mode = mode;
        Progress::of(&inputs[1], &outputs[1], &settings, &read, Format::Csv, true)
    };
    assert!(matches!(progress(Mode::Async)?, Progress::ToDo));

    let Device { backend, number, name, .. } = Backend::Cpu.devices()?.remove(0);
    let mut tracker = Tracker::on_device(Settings::default(), backend, number)?;
    assert_eq!(tracker.device().name, name);
    tracker.keep_artefacts(true);
    let mut counts = Vec::new();
    let work = |tracker: &mut Tracker, (input, output): (&PathBuf, &PathBuf)| -> Result<u64> {
        let mut result = tracker.reconstruct(&tracker.load(&Clusters::read(input, &read)?)?)?;
        assert!(result.add_labels(input)?);
        result.write(output, &write).map(|()| result.tracks().len() as u64)
    };
    tracker.stream(inputs.iter().zip(&outputs), work, |count| counts.push(count.unwrap()))?;

    let Progress::Done(run) = progress(Mode::Async)? else { panic!("it was stored") };
    assert_eq!((run.count("tracks"), run.warnings().count()), (Some(counts[1]), 0));
    assert_eq!(run.to_json(), StoredRun::read(&outputs[1])?.to_json());
    assert!(matches!(progress(Mode::Sync)?, Progress::Different(how) if how.contains("mode")));
    std::fs::remove_file(outputs[1].join("tracks.csv")).unwrap();
    assert!(matches!(progress(Mode::Async)?, Progress::Damaged(how) if how.contains("tracks")));
    Ok(())
}

#[test]
fn tables_go_in_and_a_report_comes_out() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let frame = folder.path().join("frame");
    simulated()?.write(&frame, false)?;
    let clusters = Clusters::read(&frame, &ReadOptions::default())?;
    let result = reconstruct(&clusters)?;
    assert!(result.quality_json(&clusters)?.contains("\"efficiency\""));
    let report: Report = result.report(&clusters, &[0_i64..=1])?;
    report.write(folder.path().join("report.html"), false)?;
    assert!(std::fs::read_to_string(folder.path().join("report.html")).unwrap() == report.html());

    let (table, _): (RecordBatch, Vec<String>) =
        read_columns(frame.join("clusters.parquet"), &["rof", "layer"], &["x", "y", "z"])?;
    let in_memory = Clusters::from_arrow(reader(table), &ReadOptions::default())?;
    let seeded = reconstruct(&in_memory.with_vertices(reader(result.vertex_table()))?)?;
    let warnings: &[String] = seeded.warnings();
    assert!(seeded.tracks().len() > 10 && warnings.iter().any(|warning| warning.contains("field")));
    Ok(())
}

#[test]
fn failures_and_limits_are_typed() -> Result<()> {
    let kind = |error: Error| match error {
        Error::Io { path, cause, .. } => format!("{}: {:?}", path.display(), std::io::Error::kind(&cause)),
        Error::Input(_) => "input".to_owned(),
        Error::Detector(_) => "detector".to_owned(),
        Error::Settings(_) => "settings".to_owned(),
        Error::Backend(message) | Error::Output(message) => message,
        Error::Device { call, stage, cause, is_out_of_memory, is_lost, .. } => {
            let _: ([&'static str; 2], [bool; 2]) = ([call, stage], [is_out_of_memory, is_lost]);
            cause
        }
        Error::Memory { needed, limit, .. } => format!("memory: {}", Some::<u64>(needed) > limit),
        other => other.to_string(),
    };
    let mut ragged = Columns::default();
    ragged.x = vec![2.3];
    assert_eq!(kind(Clusters::new(&Detector::default(), ragged).unwrap_err()), "input");
    assert_eq!(kind(Settings::load("no_such_file").unwrap_err()), "no_such_file: NotFound");
    assert_eq!(kind(Detector::load("no_such_detector").unwrap_err()), "detector");
    assert_eq!(kind(Settings::default().set("no_such_setting", "1").unwrap_err()), "settings");

    let mut settings = Settings::default();
    settings.max_memory = Some(1000);
    let mut tracker = Tracker::new(settings.clone(), Backend::Cpu)?;
    let frame = tracker.load(simulated()?.clusters())?;
    assert_eq!(kind(tracker.reconstruct(&frame).unwrap_err()), "memory: true");

    (settings.max_memory, settings.work_limit) = (None, 0.001);
    tracker.set_settings(settings)?;
    let cut: Vec<CutShort> = tracker.reconstruct(&frame)?.cut_short().collect();
    let (rof, stage, finished_passes): (u64, &'static str, usize) =
        (cut[0].rof, cut[0].stage, cut[0].finished_passes);
    assert!(rof < 3 && ["beam", "lines", "passes"].contains(&stage) && finished_passes < 10);
    Ok(())
}
