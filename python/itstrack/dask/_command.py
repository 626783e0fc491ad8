"""The `itstrack-dask` command."""

import argparse
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from dask.system import CPU_COUNT
from distributed import Client

from .._options import DataWarning
from .._staging import staged
from ._client import plan, reconstruct


def _pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    return name.strip(), value.strip()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "itstrack-dask",
        description="Reconstruct many time frames on a Dask cluster, and skip those that are done",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("inputs", metavar="INPUT", nargs="*", default=[], help="a cluster file or folder")
    parser.add_argument("--list", metavar="FILE", type=Path, help="a file with more inputs, one on each line")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True, help="each input gets DIR/NAME")
    parser.add_argument("--format", choices=["parquet", "arrow", "csv"], default="parquet", help="of the tables")
    parser.add_argument("--overwrite", action="store_true", default=False, help="replace results of something else")

    cluster = parser.add_argument_group("cluster").add_mutually_exclusive_group(required=True)
    cluster.add_argument("--scheduler", metavar="ADDRESS", help="of a running scheduler, such as tcp://head:8786")
    cluster.add_argument("--scheduler-file", metavar="FILE", help="that `dask scheduler --scheduler-file` wrote")
    cluster.add_argument("--workers", metavar="N", type=int, help="start this many worker processes on this machine")

    reco = parser.add_argument_group("as for `itstrack reco`")
    reco.add_argument("--mode", "--tracking-mode")
    reco.add_argument("--bz", metavar="TESLA", type=float)
    reco.add_argument("--beam", metavar="X,Y", help="write a negative x as --beam=-0.1,0.2")
    reco.add_argument("--threads", metavar="N", type=int, help="by default as many as each worker has")
    reco.add_argument("--max-memory", metavar="SIZE")
    reco.add_argument("--config", metavar="FILE.toml")
    reco.add_argument("--configKeyValues", "--set", dest="config_key_values", metavar="KEY=VALUE", action="append")
    reco.add_argument("--backend", metavar="NAME")
    reco.add_argument("--kernels", metavar="FILE")
    reco.add_argument("--no-cache", dest="cache", action="store_false")
    reco.add_argument("--specialise", action="store_true")
    reco.add_argument("--detector", metavar="NAME|FILE")
    reco.add_argument("--columns", metavar="OURS=THEIRS,...", type=lambda text: dict(map(_pair, text.split(","))))
    reco.add_argument("--units", metavar="UNIT")
    reco.add_argument("--where", metavar="COLUMN=VALUE", type=_pair, action="append")
    reco.add_argument("--first-layer", metavar="N", type=int)
    reco.add_argument("--chips", metavar="FILE")
    reco.add_argument("--alignment", metavar="FILE")
    reco.add_argument("--artefacts", action="store_true")
    return parser


def _connect(scheduler: str | None, scheduler_file: str | None, workers: int | None) -> Client:
    if scheduler_file and not Path(scheduler_file).exists():
        print(f"waiting for a scheduler to write {scheduler_file}", file=sys.stderr)
    if workers is None:
        return Client(scheduler, scheduler_file=scheduler_file)
    threads = max(1, CPU_COUNT // workers)
    return Client(
        n_workers=workers, threads_per_worker=threads, dashboard_address="127.0.0.1:0", silence_logs=logging.ERROR
    )


def main() -> int:
    """Runs the command on `sys.argv`. The status is 1 if any input failed, and 2 for wrong usage."""
    parser = _parser()
    options: dict[str, Any] = vars(parser.parse_args())
    inputs, output, format, overwrite = (options.pop(key) for key in ("inputs", "output", "format", "overwrite"))
    scheduler, scheduler_file, workers = (options.pop(key, None) for key in ("scheduler", "scheduler_file", "workers"))
    if "list" in options:
        inputs += filter(None, map(str.strip, options.pop("list").read_text("utf-8-sig").splitlines()))
    if not inputs:
        parser.error("there are no inputs")
    if workers is not None and workers < 1:
        parser.error("--workers must be at least 1")
    options["config_key_values"] = ";".join(options.get("config_key_values", []))
    pairs = options.get("where", [])
    options["where"] = {column: [value for name, value in pairs if name == column] for column, _ in pairs}
    try:
        plan(format, overwrite, dict(options))
    except ValueError as error:
        parser.error(str(error))

    # The summary is told in full below.
    warnings.simplefilter("ignore", DataWarning)
    with _connect(scheduler, scheduler_file, workers) as client:
        summary = reconstruct(inputs, output, client=client, format=format, overwrite=overwrite, **options)
    path = output / "summary.parquet"
    _tell(summary)
    with staged(path) as made:
        pq.write_table(summary, made)
    print(f"wrote {path}", file=sys.stderr)
    return int("failed" in summary["status"].to_pylist())


def _tell(summary: pa.Table) -> None:
    """Prints a line for each input, and then the warnings, the errors and the totals."""
    rows, counts = summary.to_pylist(), ("clusters", "vertices", "tracks")
    print(f"{'status':<8}" + "".join(f"{name:>12}" for name in counts) + "  result")
    for row in rows:
        cells = ("" if row[name] is None else f"{row[name]:,}" for name in counts)
        print(f"{row['status']:<8}" + "".join(f"{cell:>12}" for cell in cells) + f"  {row['result']}")
    sys.stdout.flush()
    sources: dict[str, list[str]] = {}
    for row in rows:
        for warning in row["warnings"] or []:
            sources.setdefault(warning, []).append(row["input"])
    for warning, (first, *others) in sources.items():
        print(f"warning: {warning} (for {first}{f' and {len(others)} more' if others else ''})", file=sys.stderr)
    for row in rows:
        if row["error"]:
            print(f"error: {row['error']}", file=sys.stderr)
    statuses = [row["status"] for row in rows]
    print(", ".join(f"{statuses.count(status)} {status}" for status in ("done", "skipped", "failed")), file=sys.stderr)
