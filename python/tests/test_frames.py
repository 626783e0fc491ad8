"""Frames that are filled in place, frames in flight, and results that are read in place."""

import gc
import os
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import assert_is_stored, assert_same_bits, reference

import itstrack


def filled(tracker: itstrack.Tracker, clusters: pa.Table) -> itstrack.Frame:
    numbers, sizes = np.unique(clusters["rof"], return_counts=True)
    frame = tracker.new_frame(len(clusters), len(sizes), alpha=True)
    frame.rof_numbers, frame.rof_sizes = numbers, sizes
    for name in ("layer", "x", "y", "z", "alpha"):
        getattr(frame, name)[:] = clusters[name]
    return frame


def test_a_filled_frame_gives_the_commands_bits_and_can_be_filled_again(
    tracker: itstrack.Tracker, clusters: pa.Table, stored: Path
) -> None:
    frame = filled(tracker, clusters)
    in_flight = [tracker.submit(frame, mode="sync"), tracker.submit(frame, tables=False), tracker.submit(frame)]
    for pending in in_flight[1:]:
        assert_is_stored(pending.wait(), stored)
        assert pending.done() and pending.wait() is pending.wait()
    assert in_flight[0].wait().run["settings"]["mode"] == "sync"
    frame.z[5] = np.nan
    with pytest.raises(ValueError, match="row 5: z is NaN"):
        tracker.reconstruct(frame)


def test_a_result_of_a_frame_keeps_its_clusters_only_on_request(tracker: itstrack.Tracker, clusters: pa.Table) -> None:
    frame = filled(tracker, clusters)
    bare, whole = tracker.submit(frame).wait(), tracker.submit(frame, keep_clusters=True).wait()
    frame.x = 0
    assert whole.quality() == tracker.reconstruct(clusters).quality()
    assert bare._repr_html_() is None
    for needs_them in (bare.report, bare.quality, lambda: bare.refit("proton"), lambda: pickle.dumps(bare)):
        with pytest.raises(ValueError, match="keep_clusters=True"):
            needs_them()


def test_values_that_do_not_fit_a_frame_are_refused(tracker: itstrack.Tracker) -> None:
    frame = tracker.new_frame(2)
    for name, values, message in [
        ("layer", [1, 256], "layer holds uint8"),
        ("layer", [1, 0.5], "layer holds uint8"),
        ("x", [1.0], "room for 2 rows, but 1"),
        ("alpha", [0.0, 0.0], "room for 0 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            setattr(frame, name, values)
    with pytest.raises(AttributeError):
        frame.rof = [0, 0]  # type: ignore[attr-defined]
    with pytest.raises(TypeError, match="units does not go with a Frame"):
        tracker.submit(frame, units="mm")
    with pytest.raises(ValueError, match="rows is -1"):
        tracker.new_frame(-1)


def test_a_frame_in_flight_gives_no_arrays(clusters: pa.Table, frame: Path, tmp_path: Path) -> None:
    # The only thread is held up by the pipe.
    tracker = itstrack.Tracker(bz=0.5, backend="cpu", threads=1)
    os.mkfifo(tmp_path / "pipe")
    held, own = tracker.submit(tmp_path / "pipe"), filled(tracker, clusters)
    with open(tmp_path / "pipe", "wb") as pipe:
        pending = tracker.submit(own)
        with pytest.raises(RuntimeError, match="in flight"):
            own.x = 0
        assert not pending.done()
        pipe.write((frame / "clusters.parquet").read_bytes())
    assert_same_bits(pending.wait().tracks, held.wait().tracks)
    assert len(own.x) == len(clusters)


def test_views_are_the_tables_and_keep_their_result_alive(tracker: itstrack.Tracker, clusters: pa.Table) -> None:
    result = tracker.reconstruct(clusters.take(np.arange(len(clusters))[::-1]))
    tracks, vertices = result.tracks.to_pandas(), result.vertices.to_pandas()
    for name in ("pt", "eta", "phi", "charge", "dca_xy", "z", "chi2", "ndf", "vertex", "pass", "spans_rofs"):
        np.testing.assert_array_equal(result.view(f"tracks.{name}"), tracks[name])
    for name, columns in [("inner", "^inner_"), ("outer", "^outer_")]:
        np.testing.assert_array_equal(result.view(f"tracks.{name}"), tracks.filter(regex=columns))
    for name, columns in [("position", "^[xyz]$"), ("covariance", "^cov"), ("contributors", "^con"), ("chi2", "^chi")]:
        np.testing.assert_array_equal(result.view(f"vertices.{name}"), vertices.filter(regex=columns).squeeze())
    for name, table in [("tracks", tracks), ("vertices", vertices)]:
        np.testing.assert_array_equal(result.view("rof_numbers")[result.view(f"{name}.rof_index")], table.rof)
    places, rows, named = result.view("tracks.clusters"), result.view("cluster_rows"), tracks.filter(like="cluster")
    del result
    gc.collect()
    np.testing.assert_array_equal(rows[places[places >= 0]], named.to_numpy()[named >= 0])
    assert not places.flags.writeable


def test_a_stream_keeps_the_order_of_its_inputs(tracker: itstrack.Tracker, clusters: pa.Table) -> None:
    rofs = [4, 0, 3, 1, 5, 2]
    inputs = (clusters.filter(clusters["rof"].to_numpy() <= rof) for rof in rofs)
    assert [result.run["counts"]["rofs"] - 1 for result in tracker.stream(inputs)] == rofs


@pytest.mark.filterwarnings("ignore::itstrack.DataWarning")
def test_filled_pixels_give_what_their_table_does(tracker: itstrack.Tracker, tmp_path: Path) -> None:
    reference("simulate", "-o", tmp_path, "--rofs", 4, "--operated")
    pixels, chips = pq.read_table(tmp_path / "pixels.parquet").to_pandas(), tmp_path / "chips.csv.gz"
    numbers, sizes = np.unique(pixels.rof, return_counts=True)
    frame = tracker.new_frame(len(pixels), len(sizes), kind="pixels", chip_tables=itstrack.ChipTables(chips))
    frame.rof_numbers, frame.rof_sizes, frame.pixels = numbers, sizes, pixels.to_records()
    found, expected = tracker.submit(frame).wait(), tracker.reconstruct(pixels, chips=chips)
    assert len(found.tracks) > 20 and found.tracks.equals(expected.tracks) and expected.clusters
    for name in ("x", "y", "z", "chip", "size"):
        np.testing.assert_array_equal(found.view(f"clusters.{name}"), expected.clusters[name])


def test_a_large_column_is_copied_whole_and_checked_to_its_end():
    rows = 2**23 + 5
    frame = itstrack.Tracker(0.5, backend="cpu", threads=3).new_frame(rows, 1)
    values = np.arange(rows) % 251
    frame.x = frame.layer = values
    assert (frame.x == values).all() and (frame.layer == values).all()
    values[-1] = 256
    with pytest.raises(ValueError, match="do not fit"):
        frame.layer = values
