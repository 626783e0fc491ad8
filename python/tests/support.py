"""Running the installed commands, and comparing tables."""

import os
import subprocess
import sysconfig
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import itstrack

SCRIPTS = Path(sysconfig.get_path("scripts"))


def run(*arguments: object, status: int = 0, program: str = "itstrack") -> subprocess.CompletedProcess[str]:
    """Runs a command of the wheel, which must end with `status`."""
    ended = subprocess.run(
        [SCRIPTS / program, *map(str, arguments)], check=False, capture_output=True, text=True, timeout=600
    )
    assert ended.returncode == status, ended.stderr
    assert "Traceback" not in ended.stderr
    return ended


def reference(*arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    """Runs the program that ITSTRACK_COMMAND names, such as cargo's build, or else the wheel's."""
    return run(*arguments, status=status, program=os.environ.get("ITSTRACK_COMMAND", "itstrack"))


def assert_same_bits(table: pa.Table, expected: pa.Table) -> None:
    assert table.schema.equals(expected.schema)
    for name in expected.column_names:
        assert table[name].is_null().equals(expected[name].is_null()), name
        assert table[name].drop_null().to_numpy().tobytes() == expected[name].drop_null().to_numpy().tobytes(), name


def assert_is_stored(result: itstrack.Result, folder: Path) -> None:
    assert len(result.tracks) > 20
    assert_same_bits(result.tracks, pq.read_table(folder / "tracks.parquet"))
    assert_same_bits(result.vertices, pq.read_table(folder / "vertices.parquet"))
