"""Fitting a result again as another kind of particle."""

import pickle

import pytest
from support import assert_is_stored, reference

import itstrack


def test_every_way_to_refit_gives_the_commands_bits(frame, stored, result, clusters, tmp_path):
    reference("refit", frame, stored, "-o", tmp_path / "helium", "--particle", "helium3")
    for refitted in (
        result.refit("helium3"),
        result.refit(mass=2.80839, charge=2),
        itstrack.refit(frame, stored, "helium3"),
        itstrack.refit(clusters, stored, "helium3", detector="its2"),
    ):
        assert_is_stored(refitted, tmp_path / "helium")
    assert not refitted.tracks["pt"].equals(result.tracks["pt"])


def test_a_refit_that_is_unclear_is_refused(result):
    for arguments in ({}, {"particle": "proton", "mass": 1.0}, {"charge": 2}):
        with pytest.raises(TypeError, match="either"):
            result.refit(**arguments)
    for arguments, word in (({"particle": "gluon"}, "proton"), ({"mass": 1.0, "charge": -2}, "sign")):
        with pytest.raises(ValueError, match=word):
            result.refit(**arguments)
    with pytest.raises(ValueError, match="pickled"):
        pickle.loads(pickle.dumps(result)).refit("proton")
