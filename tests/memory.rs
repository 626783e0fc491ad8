//! The CPU back end stays within `max_memory`. The allocator counts for the whole process, so these tests have a
//! binary to themselves, and take turns.

use itstrack::{Backend, Clusters, Detector, Error, Reconstruction, Settings, Simulation, System, Tracker};
use peak_alloc::PeakAlloc;
use std::sync::{Mutex, PoisonError};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;
static TURN: Mutex<()> = Mutex::new(());

/// The result, and the most bytes that were held on the way beside the input and that result.
fn reconstruct(clusters: &Clusters, assignments: &str) -> Result<(Reconstruction, usize), Error> {
    let mut settings = Settings::default();
    settings.set_all(assignments)?;
    let mut tracker = Tracker::new(settings, Backend::Cpu)?;
    let frame = tracker.load(clusters)?;
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let result = tracker.reconstruct(&frame)?;
    let peak = HEAP.peak_usage();
    let result_bytes = result.tracks().len() * size_of::<itstrack_core::data::Track>();
    Ok((result, peak - before - result_bytes))
}

fn is_same(a: &Reconstruction, b: &Reconstruction) -> bool {
    a.beam() == b.beam() && a.tracks().eq(b.tracks()) && a.vertices().eq(b.vertices())
}

/// Two central collisions in each readout frame, on average.
fn dense_frame() -> Clusters {
    let mut simulation = Simulation::default();
    (simulation.system, simulation.rofs, simulation.collisions) = (System::Pbpb, Some(6), Some(4.0));
    simulation.run(&Detector::default()).unwrap().clusters().clone()
}

#[test]
fn the_memory_that_a_refusal_asks_for_is_enough_is_kept_and_changes_no_bit() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let clusters = dense_frame();
    for others in ["threads=8", "threads=8; estimate_beam=true", "threads=2; delta_rof=1"] {
        let (expected, unlimited) = reconstruct(&clusters, others).unwrap();
        let refusal = reconstruct(&clusters, &format!("{others}; max_memory=1M")).unwrap_err();
        let Error::Memory { needed, .. } = refusal else { panic!("{refusal}") };
        assert!(
            refusal.to_string().contains(&format!("pass --max-memory {}M", needed / 1_000_000)),
            "{refusal}"
        );
        let (found, held) = reconstruct(&clusters, &format!("{others}; max_memory={needed}")).unwrap();
        assert!(is_same(&found, &expected), "{others}");
        assert!(held as u64 <= needed, "{others}: {held} of {needed} bytes");
        assert!(needed < 4 * unlimited as u64, "{others}: {needed} bytes are asked for, and {unlimited} do");
    }
}

#[test]
fn far_more_candidates_than_foreseen_are_never_held_beyond_the_limit() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut simulation = Simulation::default();
    simulation.rofs = Some(12);
    let once = simulation.run(&Detector::default()).unwrap().clusters().columns().clone();
    let mut columns = itstrack::Columns::default();
    (columns.rof, columns.layer) = (once.rof.repeat(3), once.layer.repeat(3));
    [columns.x, columns.y, columns.z] = [once.x, once.y, once.z].map(|column| column.repeat(3));
    let clusters = Clusters::new(&Detector::default(), columns).unwrap();

    let (expected, _) = reconstruct(&clusters, "").unwrap();
    let (mut limit, mut refusals) = (0, 0);
    let (found, held) = loop {
        match reconstruct(&clusters, &format!("threads=4; max_memory={limit}")) {
            Err(Error::Memory { needed, .. }) if needed > limit => (limit, refusals) = (needed, refusals + 1),
            outcome => break outcome.unwrap(),
        }
    };
    assert!((2..=3).contains(&refusals), "{refusals} refusals");
    assert!(is_same(&found, &expected));
    assert!(held as u64 <= limit, "{held} of {limit} bytes");
}

/// In each of `rofs` readout frames, one straight track with every cluster six times.
fn repeated_tracks(rofs: i64) -> Clusters {
    let mut columns = itstrack::Columns::default();
    for rof in 0..rofs {
        for (layer, radius) in (0..).zip([2.34, 3.15, 3.93, 19.6, 24.55, 34.39, 39.34]) {
            columns.rof.extend([rof; 6]);
            columns.layer.extend([layer; 6]);
            columns.x.extend([radius; 6]);
        }
    }
    (columns.y, columns.z) = (vec![0.0; columns.x.len()], vec![0.5; columns.x.len()]);
    Clusters::new(&Detector::default(), columns).unwrap()
}

#[test]
fn small_readout_frames_with_many_candidates_need_no_more_together_than_alone() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (one, many, limited) = (repeated_tracks(1), repeated_tracks(6), "beam=0,0; max_memory=12M");
    reconstruct(&one, limited).unwrap();
    let (found, held) = reconstruct(&many, limited).unwrap();
    assert!(found.tracks().len() == 36 && is_same(&found, &reconstruct(&many, "beam=0,0").unwrap().0));
    assert!(held <= 12_000_000, "{held} bytes");
}

#[test]
#[ignore = "needs the shared data"]
fn a_whole_time_frame_of_lead_fits_into_128_megabytes() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let shared = std::env::var("ITSTRACK_SHARED").expect("ITSTRACK_SHARED names the shared folder");
    let clusters = Clusters::read(format!("{shared}/data/pbpb-frame"), &Default::default()).unwrap();
    let (expected, _) = reconstruct(&clusters, "").unwrap();
    let (found, held) = reconstruct(&clusters, "threads=16; max_memory=128M").unwrap();
    println!("{held} bytes");
    assert!(is_same(&found, &expected));
    assert!(held <= 128_000_000, "{held} bytes");
}
