"""What Python adds to the time of a reconstruction.

    python python/benches/overhead.py INPUT [--backend NAME] [--mode MODE] [--threads N]

INPUT is a folder with clusters.parquet and set.json. Each call takes clusters from memory to `tracks` and `vertices`
as Arrow tables. It is set against the reconstruction's own time in that same call, which is what `itstrack bench`
gives as `latency_ms`. The difference is all the rest: converting and checking the clusters, filling the time frame,
the search for warnings, and making the tables.
"""

import argparse
import json
import statistics
import time
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

import itstrack


def time_call(tracker: itstrack.Tracker, clusters: Any) -> tuple[float, float]:
    """The milliseconds of the whole call, and of the reconstruction in it."""
    start = time.perf_counter()
    result = tracker.reconstruct(clusters)
    _ = result.tracks, result.vertices
    return 1e3 * (time.perf_counter() - start), result.run["milliseconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path)
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--mode", default="async")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--frames", type=int, default=21)
    options = parser.parse_args()

    facts = json.loads((options.input / "set.json").read_text())
    beam = None if facts.get("beam_x") is None else (facts["beam_x"], facts["beam_y"])
    tracker = itstrack.Tracker(facts["bz_tesla"], options.mode, options.backend, beam=beam, threads=options.threads)
    table = pq.read_table(options.input / "clusters.parquet")
    forms = {"Arrow": table, "NumPy": {name: table[name].to_numpy() for name in table.column_names}}
    print(f"{len(table):,} clusters, {options.mode}, {tracker}; medians of {options.frames} calls")
    print(f"{'from':<8}{'call, ms':>10}{'reconstruction':>16}{'added':>8}")
    for name, clusters in forms.items():
        times = [time_call(tracker, clusters) for _ in range(options.frames + 3)][3:]
        call, inner = (statistics.median(column) for column in zip(*times, strict=True))
        added = statistics.median(call / inner - 1 for call, inner in times)
        print(f"{name:<8}{call:>10.2f}{inner:>16.2f}{added:>8.1%}")


if __name__ == "__main__":
    main()
