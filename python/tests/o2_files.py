"""Cluster files in O2's layout, from known pixels, and where those pixels are."""

import csv
import gzip
import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import uproot

UNLISTED = 2047


class Cluster(NamedTuple):
    chip: int
    pixels: list[tuple[int, int]]
    shape: int = UNLISTED
    is_group: bool = False

    def centre(self) -> tuple[float, float]:
        return fmean(row for row, _ in self.pixels), fmean(column for _, column in self.pixels)

    def corner(self) -> tuple[int, int]:
        return min(row for row, _ in self.pixels), min(column for _, column in self.pixels)

    def data(self) -> int:
        row, column = [math.floor(mean + 0.5) for mean in self.centre()] if self.is_group else self.corner()
        return row + 2**9 * column + 2**19 * self.shape

    def pattern(self) -> bytes:
        if self.shape != UNLISTED and not self.is_group:
            return b""
        top, left = self.corner()
        rows, columns = range(top, max(self.pixels)[0] + 1), range(left, max(column for _, column in self.pixels) + 1)
        bits = [(row, column) in self.pixels for row in rows for column in columns]
        return bytes([len(rows), len(columns)]) + np.packbits(bits).tobytes()

    def position(self, matrices: dict[int, dict[str, float]]) -> list[float]:
        """The mean of its pixels' centres, from the size of the pixel matrix alone."""
        row, column = self.centre()
        x, z = (512 / 2 - 0.5 - row) * 26.88e-4 + 0.058128, (column + 0.5 - 1024 / 2) * 29.24e-4
        place = matrices[self.chip]
        return [place[f"c{axis}"] + place[f"r{n}0"] * x + place[f"r{n}2"] * z for n, axis in enumerate("xyz")]


class Rof(NamedTuple):
    orbit: int
    bc: int
    clusters: list[Cluster]


def branches(rofs: list[Rof], suffix: str = "") -> dict[str, Any]:
    """One entry's branches, named as ROOT names the members of O2's classes."""
    clusters = [cluster for rof in rofs for cluster in rof.clusters]
    counts = [len(rof.clusters) for rof in rofs]
    return {
        f"ITSClusterComp{suffix}.mData": np.array([cluster.data() for cluster in clusters], np.uint32),
        f"ITSClusterComp{suffix}.mChipID": np.array([cluster.chip for cluster in clusters], np.uint16),
        f"ITSClusterPatt{suffix}": np.frombuffer(b"".join(cluster.pattern() for cluster in clusters), np.uint8),
        f"ITSClustersROF{suffix}.mBCData.bc": np.array([rof.bc for rof in rofs], np.uint16),
        f"ITSClustersROF{suffix}.mBCData.orbit": np.array([rof.orbit for rof in rofs], np.uint32),
        f"ITSClustersROF{suffix}.mROFEntry.mFirstEntry": np.cumsum([0, *counts], dtype=np.int32)[:-1],
        f"ITSClustersROF{suffix}.mROFEntry.mEntries": np.array(counts, np.int32),
    }


def write_tree(path: Path, entries: list[dict[str, Any]], rename: Callable[[str], str] = str) -> Path:
    columns = {
        rename(name): ak.unflatten(
            np.concatenate([each[name] for each in entries]), [len(each[name]) for each in entries]
        )
        for name in entries[0]
    }
    with uproot.recreate(path) as file:
        file.mktree("o2sim", {name: values.type for name, values in columns.items()}).extend(columns)
    return path


def read_matrices(path: Path) -> dict[int, dict[str, float]]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else open(path) as file:
        return {int(row["chip_id"]): {key: float(text) for key, text in row.items()} for row in csv.DictReader(file)}
