"""The manual's examples run, and say what is true."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest

MANUAL = Path(__file__).resolve().parents[2] / "docs/libraries.md"


def test_the_examples_hold_for_frames_whose_index_has_gaps(
    frame: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "frame").symlink_to(frame)
    monkeypatch.chdir(tmp_path)
    names: dict[str, Any] = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        exec(example, names)  # noqa: S102

    hits, found, outermost = names["hits"], names["found"], names["outermost"]
    assert not hits.index.equals(hits.reset_index().index)
    assert (outermost.layer == 6).all() and outermost.rof.equals(found.rof.astype(outermost.rof.dtype))

    primaries, near = names["primaries"], names["near"]
    assert not primaries.index.equals(primaries.reset_index().index)
    assert primaries.significance.notna().all() and np.median(primaries.significance.abs()) < 1
    np.testing.assert_allclose(near.tan_lambda - primaries.inner_tan_lambda, 0, atol=1e-6)
