"""Propagation against the geometry of a circle, and against differences of that."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pytest
from numpy.typing import NDArray

import itstrack

Array = NDArray[Any]
NAMES = ["y", "z", "sin_phi", "tan_lambda", "q_over_pt"]
PAIRS = [(row, column) for row in range(5) for column in range(row + 1)]
ERRORS = np.array([2e-3, 3e-3, 1e-3, 1e-3, 2e-2])


def random_tracks(count: int = 200) -> tuple[pa.Table, Array, Array]:
    """States anywhere in the barrel, with their alpha, x and parameters and their covariances as arrays too."""
    random = np.random.default_rng(1)
    spans = [(-np.pi, np.pi), (0, 30), (-1, 1), (-20, 20), (-0.5, 0.5), (-1.5, 1.5), (0.05, 10)]
    states = np.array([random.uniform(*span, count) for span in spans], np.float32).T
    states[::2, 6] *= -1
    roots = random.normal(size=(count, 5, 5)) * ERRORS[:, None]
    covariances = (roots @ roots.transpose(0, 2, 1)).astype(np.float32)
    columns = dict(zip(["alpha", "x", *NAMES], states.T, strict=True))
    columns |= {f"cov_{NAMES[column]}_{NAMES[row]}": covariances[:, row, column] for row, column in PAIRS}
    return pa.table({f"inner_{name}": values for name, values in columns.items()}), states.astype(float), covariances


class Circle:
    """A state's helix, by its centre in the complex plane. An angle is one about that centre, from the state."""

    def __init__(self, state: Array, bz: float) -> None:
        alpha, x, y, self.z, sin_phi, self.tan_lambda, self.q_over_pt = state
        self.rho = -1 / (0.00299792458 * bz * self.q_over_pt)
        self.heading = np.exp(1j * (alpha + np.arcsin(sin_phi)))
        self.arm = -1j * self.rho * self.heading
        self.centre = (x + 1j * y) * np.exp(1j * alpha) - self.arm

    def place(self, angle: float) -> complex:
        return self.centre + self.arm * np.exp(1j * angle)

    def nearest(self, point: complex) -> float:
        return np.angle((point - self.centre) / self.arm)

    def crossing(self, radius: float) -> float | None:
        cosine = (abs(self.centre) ** 2 + self.rho**2 - radius**2) / (2 * abs(self.centre * self.rho))
        return self.nearest(0) + np.sign(self.rho) * np.arccos(cosine) if abs(cosine) < 1 else None

    def on_plane(self, alpha: float, x: float, angle: float) -> float:
        """The angle near this one at which it crosses a plane, by Newton's method."""
        for _ in range(8):
            depth = (self.place(angle) * np.exp(-1j * alpha)).real - x
            angle -= depth / (1j * self.arm * np.exp(1j * (angle - alpha))).real
        return angle

    def state(self, alpha: float, angle: float) -> Array:
        local, heading = self.place(angle) * np.exp(-1j * alpha), self.heading * np.exp(1j * (angle - alpha))
        z = self.z + self.tan_lambda * self.rho * angle
        return np.array([alpha, local.real, local.imag, z, heading.imag, self.tan_lambda, self.q_over_pt])


def check(moved: pa.Table, bz: float, target: Callable[[Circle], tuple[float, float] | None]) -> None:
    """`target` gives the angle at which a track should end, and the azimuth of its frame there."""
    _, states, covariances = random_tracks()
    for row, state, covariance in zip(moved.to_pylist(), states, covariances, strict=True):
        circle = Circle(state, bz)
        if (end := target(circle)) is None:
            assert set(row.values()) == {None}
            continue
        angle, alpha = end
        expected = circle.state(alpha, angle)
        assert [row[name] for name in ["alpha", "x", *NAMES]] == pytest.approx(expected, rel=1e-6, abs=1e-6)
        assert row["global_x"] + 1j * row["global_y"] == pytest.approx(circle.place(angle), rel=1e-6, abs=1e-6)

        jacobian = np.zeros((5, 5))
        for place, step in enumerate(np.eye(7)[2:] * 1e-6):
            for sign in (1, -1):
                other = Circle(state + sign * step, bz)
                guess = np.angle((circle.place(angle) - other.centre) / other.arm / np.exp(1j * angle)) + angle
                jacobian[:, place] += sign * other.state(alpha, other.on_plane(alpha, expected[1], guess))[2:] / 2e-6
        spread = jacobian @ covariance @ jacobian.T
        for a, b in PAIRS:
            scale = np.sqrt(spread[a, a] * spread[b, b])
            assert row[f"cov_{NAMES[b]}_{NAMES[a]}"] == pytest.approx(spread[a, b], abs=1e-4 * scale)


@pytest.mark.parametrize(("radius", "bz"), [(4.0, 0.5), (40.0, -0.5), (90.0, 2.0)])
def test_to_a_radius(radius: float, bz: float) -> None:
    def target(circle: Circle) -> tuple[float, float] | None:
        angle = circle.crossing(radius)
        return None if angle is None else (angle, np.angle(circle.place(angle)))

    moved = itstrack.propagate(random_tracks()[0], bz, radius=radius)
    assert moved["x"].null_count < 150
    check(moved, bz, target)


@pytest.mark.parametrize(("point", "bz"), [((0.03, -0.02, 4.0), 0.5), ((-12.0, 25.0, 0.0), -2.0)])
def test_to_a_point(point: tuple[float, float, float], bz: float) -> None:
    def target(circle: Circle) -> tuple[float, float]:
        angle = circle.nearest(complex(*point[:2]))
        return angle, np.angle(circle.heading * np.exp(1j * angle))

    check(itstrack.propagate(random_tracks()[0], bz, point=point), bz, target)


def test_the_beam_line_gives_the_fits_own_distance(result: itstrack.Result) -> None:
    moved, tracks = result.propagate(point=(*result.run["beam"], 1.0)), result.tracks
    assert moved["dca_xy"].to_numpy() == pytest.approx(tracks["dca_xy"].to_numpy(), abs=1e-5)
    assert moved["dca_z"].to_numpy() == pytest.approx(tracks["z"].to_numpy() - 1, abs=1e-4)


def test_the_outer_state_meets_the_outermost_cluster(result: itstrack.Result, clusters: pa.Table) -> None:
    tracks = result.tracks.to_pandas().query("cluster6 >= 0 and cluster5 >= 0 and pt > 0.5")
    hits = clusters.to_pandas().iloc[tracks.cluster5]
    moved = itstrack.propagate(tracks, 0.5, radius=np.hypot(hits.x, hits.y), start="outer")
    misses = np.linalg.norm([moved[f"global_{axis}"].to_numpy() - hits[axis] for axis in "xyz"], axis=0)
    assert len(misses) > 10 and np.median(misses) < 0.005


def test_without_a_field_tracks_are_straight() -> None:
    tracks, states, covariances = random_tracks()
    nulls = pa.nulls(len(tracks), pa.float32())
    tracks = pa.table({name: nulls if name.endswith("q_over_pt") else tracks[name] for name in tracks.column_names})
    _alpha, x, y, z, sin_phi, tan_lambda, _ = states.T
    moved = itstrack.propagate(tracks, 0, point=(0, 0, 0))
    cos_phi = np.sqrt(1 - sin_phi**2)
    assert moved["dca_xy"].to_numpy() == pytest.approx(y * cos_phi - x * sin_phi, abs=1e-5)
    assert moved["dca_z"].to_numpy() == pytest.approx(z - tan_lambda * (x * cos_phi + y * sin_phi), abs=1e-5)
    assert moved["cov_sin_phi_sin_phi"].to_numpy() == pytest.approx(covariances[:, 2, 2] / cos_phi**2, rel=1e-5)
    assert moved["q_over_pt"].null_count == moved["cov_y_q_over_pt"].null_count == len(tracks)
    with pytest.raises(ValueError, match="no q/pT"):
        itstrack.propagate(tracks, 0.5, radius=3)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "either radius or point"),
        ({"radius": -1}, "above 0"),
        ({"point": (0, 0)}, "must have .3,. or .200, 3."),
        ({"radius": 3, "start": "outer"}, "no column outer_alpha"),
    ],
)
def test_a_wrong_request_is_named(keywords: dict[str, Any], message: str) -> None:
    with pytest.raises((TypeError, ValueError), match=message):
        itstrack.propagate(random_tracks()[0], 0.5, **keywords)


def test_a_map_bends_tracks_as_its_field_does(tmp_path: Path) -> None:
    rows = [f"{r},{z},0,{2 if z < 50 else 1}" for r in (0, 200) for z in (-100, 0, 49.9, 50.1, 300)]
    (tmp_path / "map.csv").write_text("\n".join(["r,z,br,bz", *rows]))
    names = ["alpha", "x", "y", "z", "sin_phi", "tan_lambda", "q_over_pt"]
    covariance = {f"inner_cov_{a}_{b}": [0.0] for row, b in enumerate(names[2:]) for a in names[2 : row + 3]}
    track = {f"inner_{name}": [float(value)] for name, value in zip(names, [0, 0, 0, 0, 0, 4, -1], strict=True)}
    there = itstrack.propagate(track | covariance, field=tmp_path / "map.csv", z=[250.0]).to_pylist()[0]
    assert there["global_z"] == pytest.approx(250)
    assert there["alpha"] == pytest.approx(0.002998 * (2 * 50 + 200) / 4, rel=0.01)
    assert itstrack.propagate(track | covariance, field=tmp_path / "map.csv", z=400).to_pylist()[0]["z"] is None
