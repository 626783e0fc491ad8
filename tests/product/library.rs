//! The library, from arrays to tracks.

use crate::support::Desk;
use itstrack::{Backend, Clusters, Columns, Detector, Error, Settings, Simulation, Tracker, WriteOptions};
use std::sync::mpsc;
use std::time::Duration;

#[test]
fn arrays_through_the_library_give_what_the_command_gives() {
    let desk = Desk::simulating("--rofs 6");
    let stored = desk.tracks("frame");

    let mut simulation = Simulation::default();
    simulation.rofs = Some(6);
    let columns = simulation.run(&Detector::default()).unwrap().clusters().columns().clone();
    let clusters =
        Clusters::new(&Detector::default(), columns).unwrap().with_bz(0.5).unwrap().with_beam(0.03, -0.02);
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    let frame = tracker.load(&clusters).unwrap();
    tracker.reconstruct(&frame).unwrap();
    let result = tracker.reconstruct(&frame).unwrap();
    result.write(desk.path("library"), &WriteOptions::default()).unwrap();
    desk.ok("compare out library");

    assert!(stored.rows() > 50 && result.tracks().len() == stored.rows());
    for (row, track) in result.tracks().enumerate() {
        assert_eq!(track.clusters.iter().flatten().copied().collect::<Vec<_>>(), stored.clusters_of(row));
        assert_eq!(track.pt, Some(stored["pt"][row] as f32));
        assert_eq!(track.outer.values[3], stored["outer_tan_lambda"][row] as f32);
        assert_eq!(track.inner.covariance[11], stored["inner_cov_z_q_over_pt"][row] as f32);
    }
    assert!(
        result
            .vertices()
            .map(|vertex| f64::from(vertex.position[2]))
            .eq(desk.sheet("out/vertices")["z"].clone())
    );
}

#[test]
fn a_stream_reads_ahead_of_its_deliveries_and_keeps_their_order() {
    let (drawn, news) = mpsc::channel();
    let mut delivered = Vec::new();
    let deliver = |square| {
        if delivered.is_empty() {
            // This returns only if later inputs are drawn while the first outcome is being delivered.
            while news.recv_timeout(Duration::from_secs(60)).unwrap() < 2 {}
        }
        delivered.push(square);
    };
    let inputs = (0..6).inspect(|&input| drawn.send(input).unwrap());
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    tracker.stream(inputs, |_, input| input * input, deliver).unwrap();
    assert_eq!(delivered, [0, 1, 4, 9, 16, 25]);
}

#[test]
fn arrays_of_unequal_length_and_settings_out_of_range_are_typed_errors() {
    let mut columns = Columns::default();
    (columns.x, columns.y, columns.z) = (vec![2.3, 3.1], vec![0.0, 0.0], vec![0.0]);
    let error = Clusters::new(&Detector::default(), columns).unwrap_err();
    assert!(
        matches!(&error, Error::Input(message) if message == "column z has 1 values, but x has 2"),
        "{error}"
    );

    let mut settings = Settings::default();
    settings.fit_mass = f64::NAN;
    assert!(matches!(Tracker::new(settings, Backend::Cpu), Err(Error::Settings(_))));
}
