"""The time for a frame from Python, with several in flight.

    python python/benches/sustained.py INPUT [--backend NAME] [--mode MODE] [--frames N]

INPUT is a folder with set.json, and with clusters.parquet in order of its readout frames. The first line is to be set
against `ms_per_frame` of `itstrack bench`.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import itstrack

COLUMNS = ("layer", "x", "y", "z", "alpha")


def sustained(tracker: itstrack.Tracker, draw: Callable[[], Any], tables: bool, frames: int) -> float:
    """The milliseconds from one result to the next. The clock runs while all places for frames in flight are taken."""
    warm_up, ends = 4 * tracker.frames_in_flight, []
    inputs = (draw() for _ in range(warm_up + frames + tracker.frames_in_flight))
    for result in tracker.stream(inputs, tables=tables):
        _ = (result.tracks, result.vertices) if tables else result.view("tracks.pt")
        ends.append(time.perf_counter())
    return 1e3 * (ends[warm_up + frames] - ends[warm_up]) / frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--mode", default="async")
    parser.add_argument("--frames", type=int, default=96)
    options = parser.parse_args()

    facts = json.loads((options.input / "set.json").read_text())
    beam = None if facts.get("beam_x") is None else (facts["beam_x"], facts["beam_y"])
    tracker = itstrack.Tracker(facts["bz_tesla"], options.mode, options.backend, beam=beam)
    table = pq.read_table(options.input / "clusters.parquet")
    arrays = {name: table[name].to_numpy() for name in ("rof", *COLUMNS)}
    numbers, sizes = np.unique(arrays["rof"], return_counts=True)

    def fill() -> itstrack.Frame:
        frame = tracker.new_frame(len(table), len(sizes), alpha=True)
        frame.rof_numbers, frame.rof_sizes = numbers, sizes
        for name in COLUMNS:
            setattr(frame, name, arrays[name])
        return frame

    filled = fill()
    ways: list[tuple[str, Callable[[], Any], bool]] = [
        ("a filled frame, to views", lambda: filled, False),
        ("a filled frame, to Arrow tables", lambda: filled, True),
        ("NumPy arrays copied into a new frame, to Arrow tables", fill, True),
        ("a dict of NumPy arrays, to Arrow tables", lambda: arrays, True),
    ]
    print(f"{len(table):,} clusters, {options.mode}, {tracker}; ms for a frame")
    for name, draw, tables in ways:
        print(f"{sustained(tracker, draw, tables, options.frames):8.2f}  from {name}", flush=True)


if __name__ == "__main__":
    main()
