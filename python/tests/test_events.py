"""ROOT trees and awkward arrays of hits give what the same hits give in a file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pytest
import uproot
from support import assert_is_stored

import itstrack
import itstrack.root

NAMES = ["layer", "x", "y", "z", "alpha"]


@pytest.fixture(scope="module")
def flat(clusters: pa.Table) -> ak.Array:
    return ak.Array({name: clusters[name].to_numpy() for name in ["rof", *NAMES]})


@pytest.fixture(scope="module")
def hits(flat: ak.Array) -> ak.Array:
    """A list of records for each event."""
    return ak.unflatten(flat[NAMES], np.bincount(flat.rof.to_numpy()))


def lists(hits: ak.Array) -> dict[str, Any]:
    return {"event": np.arange(len(hits))} | {name: hits[name] for name in NAMES}


def nested(hits: ak.Array) -> dict[str, Any]:
    """With a collection of another length beside the hits."""
    muons = ak.zip({"energy": ak.Array([[1.0, 2.0]] * len(hits))})
    return {"event": np.arange(len(hits)), "hits": hits, "muons": muons}


SHAPES: dict[str, Callable[[ak.Array, ak.Array], dict[str, Any]]] = {
    "an entry for each hit": lambda flat, _: {name: flat[name] for name in flat.fields},
    "lists": lambda _, hits: lists(hits),
    "collections": lambda _, hits: nested(hits),
}


def write(path: Path, kind: str, **trees: dict[str, Any]) -> Path:
    with uproot.recreate(path) as file:
        for name, branches in trees.items():
            if kind == "TTree":
                types = {key: ak.Array(values).type.content for key, values in branches.items()}
                file.mktree(name, types).extend(branches)
            else:
                file.mkrntuple(name, branches)
    return path


@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_arrays(shape: str, flat: ak.Array, hits: ak.Array, tracker: itstrack.Tracker, stored: Path) -> None:
    assert_is_stored(tracker.reconstruct(ak.Array(SHAPES[shape](flat, hits))), stored)


def test_lists_of_records_and_a_dict_of_lists(hits: ak.Array, tracker: itstrack.Tracker, stored: Path) -> None:
    assert_is_stored(tracker.reconstruct(hits), stored)
    assert_is_stored(tracker.reconstruct(lists(hits)), stored)


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
@pytest.mark.parametrize("shape", SHAPES)
def test_trees_by_path_and_from_uproot(
    kind: str, shape: str, flat: ak.Array, hits: ak.Array, tracker: itstrack.Tracker, stored: Path, tmp_path: Path
) -> None:
    path = write(tmp_path / "hits.root", kind, events=SHAPES[shape](flat, hits))
    assert_is_stored(tracker.reconstruct(path), stored)
    assert_is_stored(tracker.reconstruct(*itstrack.root.convert(path, tmp_path / "set")), stored)
    with uproot.open(path) as file:
        for given in (file, file["events"], file["events"].arrays()):
            assert_is_stored(tracker.reconstruct(given), stored)


def test_a_branch_that_is_no_column_is_left_out(
    hits: ak.Array, tracker: itstrack.Tracker, stored: Path, tmp_path: Path
) -> None:
    with uproot.open(write(tmp_path / "hits.root", "TTree", events=lists(hits) | {"note": np.ones(len(hits))})) as file:
        tree = file["events"]
        # What uproot makes of a class that the file does not describe. It cannot write one.
        tree["note"]._interpretation = uproot.interpretation.identify.UnknownInterpretation("a class", "", "note")
        assert_is_stored(tracker.reconstruct(tree), stored)


def test_members_of_one_name_must_be_told_apart(hits: ak.Array, tracker: itstrack.Tracker, stored: Path) -> None:
    events = ak.Array({"hits": hits, "vertex": ak.zip({axis: np.zeros(len(hits)) for axis in "xyz"})})
    with pytest.raises(ValueError, match="hits.x"):
        tracker.reconstruct(events)
    columns = {name: f"hits.{name}" for name in NAMES}
    assert_is_stored(tracker.reconstruct(events, columns=columns), stored)


def test_what_is_no_tree_of_hits_is_named(hits: ak.Array, tracker: itstrack.Tracker, tmp_path: Path) -> None:
    path = write(tmp_path / "two.root", "TTree", early=lists(hits), late=lists(hits))
    with pytest.raises(ValueError, match=r"two\.root: there are the trees early, late"):
        tracker.reconstruct(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match=r"two\.root: .* damaged or cut off"):
        tracker.reconstruct(path)
    with pytest.raises(TypeError, match="must hold records"):
        tracker.reconstruct(hits.x)
