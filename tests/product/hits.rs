//! Further clusters where sensors overlap, and the table of hits.

use crate::support::{Desk, number};
use std::collections::{HashMap, HashSet};

#[test]
fn the_table_of_hits_comes_and_goes_with_its_setting() {
    let desk = Desk::with_frame();
    let tracks = desk.tracks("frame --set hits=true");
    let hits = desk.sheet("out/hits");
    // No sensors overlap in this frame, so a track has its own clusters, from the inside out.
    let own = |track: usize| {
        let rows = (0..7).map(|layer| tracks[format!("cluster{layer}").as_str()][track]);
        rows.filter(|&row| row >= 0.0).map(|row| (track as f64, row)).collect::<Vec<_>>()
    };
    let listed: Vec<_> = hits["track"].iter().copied().zip(hits["cluster"].iter().copied()).collect();
    assert_eq!(listed, (0..tracks.rows()).flat_map(own).collect::<Vec<_>>());
    desk.tracks("frame");
    assert!(!desk.path("out/hits.parquet").exists());
}

#[test]
#[ignore = "needs the shared data"]
fn tracks_take_their_second_clusters_and_are_fitted_with_them() {
    let desk = Desk::with_shared("data/pp");
    let plain = desk.figures("frame", "");
    let figures = desk.figures("frame", "--set hits=true");
    let (clusters, tracks, hits) =
        (desk.sheet("frame/clusters"), desk.sheet("out/tracks"), desk.sheet("out/hits"));
    let particle = |row: &f64| clusters["particle"][*row as usize] as i64;
    let mut left: HashMap<i64, usize> = HashMap::new();
    clusters["particle"].iter().for_each(|&owner| *left.entry(owner as i64).or_default() += 1);
    let mut trails = vec![Vec::new(); tracks.rows()];
    hits["track"].iter().zip(&hits["cluster"]).for_each(|(&track, &row)| trails[track as usize].push(row));
    assert_eq!(hits["cluster"].iter().map(|&row| row as usize).collect::<HashSet<_>>().len(), hits.rows());

    let (mut right, mut wrong, mut there) = (0.0, 0.0, 0.0);
    for (track, trail) in trails.iter().enumerate() {
        assert_eq!(tracks["ndf"][track], 2.0 * trail.len() as f64 - 5.0);
        let own: Vec<f64> = (0..7).map(|layer| tracks[format!("cluster{layer}").as_str()][track]).collect();
        if own.iter().all(|row| *row >= 0.0 && particle(row) == particle(&own[0]))
            && tracks["pt"][track] > 0.2
        {
            let radii =
                trail.iter().map(|&row| clusters["x"][row as usize].hypot(clusters["y"][row as usize]));
            // A track that starts far from the beam may graze a layer on its way in.
            assert!(radii.is_sorted() || tracks["dca_xy"][track].abs() > 1.0, "track {track}");
            let true_hits = trail.iter().filter(|row| particle(row) == particle(&own[0])).count();
            right += (true_hits - 7) as f64;
            wrong += (trail.len() - true_hits) as f64;
            there += (left[&particle(&own[0])] - 7) as f64;
        }
    }
    assert!(right > 0.93 * there && wrong < 0.02 * right, "{right} of {there}, and {wrong} wrong");
    assert!(number(&figures, "pt_resolution") < number(&plain, "pt_resolution"));

    desk.ok("refit frame out -o again --particle pion");
    desk.ok("compare out again");
}

#[test]
fn a_tracks_mean_size_is_that_of_its_clusters_corrected_for_its_angle() {
    let desk = Desk::simulating("--rofs 4 --operated pixels");
    for (input, clusters) in
        [("frame", "frame/clusters"), ("frame/pixels.parquet --chips frame/chips.csv.gz", "out/clusters")]
    {
        let (tracks, clusters) = (desk.tracks(input), desk.sheet(clusters));
        assert!(tracks.rows() > 20);
        for track in 0..tracks.rows() {
            let rows = (0..7).map(|layer| tracks[format!("cluster{layer}").as_str()][track]);
            let sizes: Vec<f64> =
                rows.filter(|&row| row >= 0.0).map(|row| clusters["size"][row as usize]).collect();
            let expected = sizes.iter().sum::<f64>() / sizes.len() as f64 / tracks["eta"][track].cosh();
            assert!((tracks["mean_size"][track] / expected - 1.0).abs() < 1e-4, "{input}: track {track}");
        }
    }
    assert!(!desk.tracks("frame --columns size=").0.iter().any(|(name, _)| name == "mean_size"));
}
