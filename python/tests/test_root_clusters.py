"""O2's compact clusters, in files that these tests write from known pixels."""

import json
import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from o2_files import Cluster, Rof, branches, read_matrices, write_tree
from support import run

import itstrack.root
from itstrack import _native

# Chip 0 faces +x with its rows along y, chip 108 faces -y and is turned over, and chip 500 faces +y.
MATRICES = """chip_id,cx,cy,cz,r00,r01,r02,r10,r11,r12,r20,r21,r22
0,2.3,0,1,0,-1,0,1,0,0,0,0,1
108,0,-3.1,-2,-1,0,0,0,1,0,0,0,-1
500,0.5,19.6,30,1,0,0,0,1,0,0,0,1
"""
DICTIONARY = """pattern_id,xCOG,zCOG,errX,errZ,is_group
0,0,0,0.0007,0.0008,0
1,-0.001344,0,0.0005,0.0009,0
9,-0.02,0.03,0.002,0.003,1
"""
HOOK = [(100, 201), (101, 201), (102, 201), (102, 200), (102, 202), (102, 203), (103, 203)]
ROFS = [
    Rof(7, 0, [Cluster(0, [(0, 0)], 0), Cluster(108, HOOK), Cluster(500, [(510, 1023), (511, 1023)], 1)]),
    Rof(7, 594, []),
    Rof(8, 0, [Cluster(0, HOOK, 9, True), Cluster(0, [(4, 8), (5, 9)], 9, True), Cluster(500, [(9, 9), (9, 10)])]),
]


@pytest.fixture
def tables(tmp_path: Path) -> dict[str, Any]:
    (tmp_path / "matrices.csv").write_text(MATRICES)
    (tmp_path / "dictionary.csv").write_text(DICTIONARY)
    return {"matrices": tmp_path / "matrices.csv", "dictionary": tmp_path / "dictionary.csv"}


def assert_placed(table: pa.Table, clusters: list[Cluster], matrices: Path) -> None:
    places = read_matrices(matrices)
    expected = np.array([cluster.position(places) for cluster in clusters])
    assert np.column_stack([table[axis] for axis in "xyz"]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("rename", [str, lambda name: name.replace(".", "_")])
def test_listed_unlisted_and_grouped_shapes(
    rename: Callable[[str], str], tables: dict[str, Any], tmp_path: Path
) -> None:
    file = write_tree(tmp_path / "o2clus_its.root", [branches(ROFS), branches([]), branches(ROFS[2:])], rename)
    first, empty, last = itstrack.root.read_clusters(file, **tables)
    assert_placed(first, ROFS[0].clusters + ROFS[2].clusters, tables["matrices"])
    assert first.select(["rof", "layer", "orbit"]).to_pydict() == {
        "rof": [0, 0, 0, 2, 2, 2],
        "layer": [0, 1, 3, 0, 0, 3],
        "orbit": [7, 7, 7, 8, 8, 8],
    }
    assert first["alpha"].to_pylist()[:3] == pytest.approx([0, -math.pi / 2, math.pi / 2])
    assert first["sigma_z"].to_pylist()[:4] == pytest.approx([0.0008, 29.24e-4 / 2, 0.0009, 0.003])
    assert len(empty) == 0 and empty.schema == first.schema
    assert last["x"].equals(first["x"][3:]) and last["rof"].to_pylist() == [0, 0, 0]


def test_the_real_dictionary_and_every_layer(shared: Path, tmp_path: Path) -> None:
    geometry, choose = shared / "public/its2-geometry", random.Random(1)
    # The dictionary lists no pixels, but these shapes are the only ones of their size and number of pixels.
    boxes = {0: (1, 1), 1: (2, 2), 2: (1, 2), 3: (2, 1), 4: (2, 3)}
    clusters = []
    for chip in [0, 107, 108, 252, 431, 432, 3120, 6480, 14711, 14712, 24119, *choose.sample(range(24120), 2000)]:
        shape, top, left = choose.randrange(7), choose.randrange(500), choose.randrange(1012)
        rows, columns = boxes.get(shape, (choose.randint(1, 12), choose.randint(1, 12)))
        box = [(top + row, left + column) for row in range(rows) for column in range(columns)]
        pixels = box if shape in boxes else choose.sample(box, choose.randint(1, len(box)))
        clusters.append(Cluster(chip, pixels, shape if shape in boxes else 2047))
    file = write_tree(tmp_path / "o2clus_its.root", [branches([Rof(1, 0, clusters)])])
    matrices = geometry / "chip_matrices.csv.gz"
    (table,) = itstrack.root.read_clusters(file, matrices=matrices, dictionary=geometry / "cluster_dictionary.csv")
    assert_placed(table, clusters, matrices)
    places = read_matrices(matrices)
    assert table["layer"].to_pylist() == [places[cluster.chip]["layer"] for cluster in clusters]
    # The tracker checks each radius against its layer, and that alpha faces outward.
    with pytest.warns(itstrack.DataWarning, match="field|beam"):
        assert itstrack.reconstruct(table).run["counts"]["clusters"] == len(clusters)


def test_a_branch_for_each_layer(tables: dict[str, Any], tmp_path: Path) -> None:
    entry, clusters = {}, []
    for layer, chip in enumerate([0, 108, None, 500]):
        rofs = [rof._replace(clusters=[each for each in rof.clusters if each.chip == chip]) for rof in ROFS]
        entry |= branches(rofs, f"_{layer}")
        clusters += [each for rof in rofs for each in rof.clusters]
    (table,) = itstrack.root.read_clusters(write_tree(tmp_path / "layers.root", [entry]), **tables)
    assert_placed(table, clusters, tables["matrices"])
    assert table["rof"].to_pylist() == [0, 2, 2, 0, 0, 2]


def test_layers_with_shorter_readout_frames_join_the_longest(tables: dict[str, Any], tmp_path: Path) -> None:
    inner = [Rof(7, 297 * nth, [Cluster(0, [(nth, 0)], 0)]) for nth in range(4)]
    outer = [Rof(7, 50 + 594 * nth, [Cluster(500, [(nth, 0)], 0)]) for nth in range(2)]
    file = write_tree(tmp_path / "staggered.root", [branches(inner, "_0") | branches(outer, "_3")])
    with pytest.warns(itstrack.DataWarning, match="different readout frames"):
        (table,) = itstrack.root.read_clusters(file, **tables)
    assert table.select(["rof", "bc"]).to_pydict() == {"rof": [0, 0, 1, 1, 0, 1], "bc": [50, 50, 644, 644, 50, 644]}


def test_without_a_dictionary_every_cluster_has_its_bitmap(tables: dict[str, Any], tmp_path: Path) -> None:
    file = write_tree(tmp_path / "raw.root", [branches([Rof(0, 0, [Cluster(0, HOOK)])]), branches(ROFS)])
    frames = itstrack.root.read_clusters(file, matrices=tables["matrices"])
    assert_placed(next(frames), [Cluster(0, HOOK)], tables["matrices"])
    with pytest.raises(ValueError, match="entry 1, .*pattern id 0, which needs a dictionary"):
        next(frames)


def test_the_tables_may_come_from_a_spreadsheet(tables: dict[str, Any], tmp_path: Path) -> None:
    file = write_tree(tmp_path / "o2clus_its.root", [branches(ROFS)])
    (expected,) = itstrack.root.read_clusters(file, **tables)
    for path in tables.values():
        path.write_text("ITS2\n\n" + path.read_text().upper().replace(",", ";").replace(".", ","), "utf-16")
    assert next(itstrack.root.read_clusters(file, **tables)).equals(expected)


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("matrices", "r21", "other", "matrices.csv: there is no column r21"),
        ("matrices", "108,", "0,", "chip_id 0 has 2 rows"),
        ("matrices", "108,", "109,", "no row for chip 108"),
        ("matrices", "108,", "-1,", "must be from 0 to 24119"),
        ("matrices", "-2,-1,", "-2,-2,", "of chip 108 are not a rotation"),
        ("matrices", "19.6", "nan", "cy of chip_id 500 is not a finite number"),
        ("matrices", "19.6", "far", "line 4, column cy: `far` is not a number"),
        ("matrices", "19.6", "196", "chip 500 is 196.00 cm from the axis"),
        ("dictionary", "\n1,", "\n2,", "pattern id 1, which .*dictionary.csv does not list"),
        ("dictionary", "0.003,1", "0.003,0", "bytes are left over"),
        ("dictionary", "0.0008,0", "0.0008,1", "is cut off; is it the dictionary"),
        ("dictionary", "-0.001344", "-0.5", "xCOG of pattern_id 1 is -0.5, but must be in cm"),
        ("dictionary", "0.0005", "0", "errX of pattern_id 1 is 0"),
    ],
)
def test_a_wrong_table_is_named(
    table: str, old: str, new: str, message: str, tables: dict[str, Any], tmp_path: Path
) -> None:
    tables[table].write_text(tables[table].read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        list(itstrack.root.read_clusters(write_tree(tmp_path / "file.root", [branches(ROFS)]), **tables))


@pytest.mark.parametrize(
    ("member", "values", "message"),
    [
        ("mData", None, "no branch ITSClusterComp.mData; the branches are .*mChipID"),
        ("Patt", None, "were their patterns stored"),
        ("mData", [0], "members of ITSClusterComp differ in length"),
        ("mChipID", [0, 0, 0, 0, 0, 30000], "chip 30000, but ITS2's are 0 to 24119"),
        ("mEntries", [3, 0, 2], "do not hold each of its 6 clusters once"),
        ("mFirstEntry", [0, 0, 2], "do not hold each of its 6 clusters once"),
    ],
)
def test_a_wrong_branch_is_named(
    member: str, values: list[int] | None, message: str, tables: dict[str, Any], tmp_path: Path
) -> None:
    entry = branches(ROFS)
    name = next(name for name in entry if name.endswith(member))
    kind = entry.pop(name).dtype
    entry |= {} if values is None else {name: np.array(values, kind)}
    with pytest.raises(ValueError, match=message):
        list(itstrack.root.read_clusters(write_tree(tmp_path / "file.root", [entry]), **tables))


def slow_centres(data: bytes, count: int) -> list[float] | None:
    centres = []
    for _ in range(count):
        if len(data) < 2 or len(data) < (end := 2 + math.ceil(data[0] * data[1] / 8)):
            return None
        box = np.unpackbits(np.frombuffer(data[2:end], np.uint8), count=data[0] * data[1]).reshape(data[0], data[1])
        if not box.any():
            return None
        centres += [float(places.mean()) for places in box.nonzero()]
        data = data[end:]
    return None if data else centres


def test_random_patterns_decode_as_a_slow_reader_decodes_them() -> None:
    choose, sound = random.Random(2), 0
    for _ in range(3000):
        spans = [
            choose.choices([0, 1, 2, 3, 8, 9, 255], [1, 9, 9, 9, 5, 5, 1], k=2) for _ in range(choose.randrange(4))
        ]
        data = bytearray(b"".join(bytes(span) + choose.randbytes(math.ceil(span[0] * span[1] / 8)) for span in spans))
        if choose.random() < 0.5:
            place = choose.randint(0, len(data))
            data[place : place + choose.randrange(3)] = choose.randbytes(choose.randrange(3))
        if (expected := slow_centres(bytes(data), len(spans))) is None:
            with pytest.raises(ValueError):
                _native.pattern_centres(bytes(data), len(spans))
        else:
            assert np.frombuffer(_native.pattern_centres(bytes(data), len(spans))).tolist() == expected
            sound += 1
    assert 1000 < sound < 2500


def test_the_command_writes_a_folder_for_each_time_frame(tables: dict[str, Any], tmp_path: Path) -> None:
    file, output = write_tree(tmp_path / "o2clus_its.root", [branches(ROFS[:2]), branches(ROFS)] * 2), tmp_path / "run7"
    command = ["convert", file, "-o", output, "--bz", "-0.5", "--dictionary", tables["dictionary"]]
    assert "--matrices" in run(*command, program="itstrack-root", status=1).stderr
    command += ["--matrices", tables["matrices"], "--entries"]
    assert "no entry 4" in run(*command, "3-4", program="itstrack-root", status=1).stderr
    folders = run(*command, "0,2-3", program="itstrack-root").stdout.split()
    assert sorted(map(str, output.iterdir())) == folders == [str(output / f"run7-000{entry}") for entry in (0, 2, 3)]
    (expected,) = itstrack.root.read_clusters(file, entries=[3], **tables)
    assert pq.read_table(output / "run7-0003/clusters.parquet").equals(expected)

    run("reco", *folders, "-o", tmp_path / "out")
    record = json.loads((tmp_path / "out/run7-0000/run.json").read_text())
    assert (record["counts"]["rofs"], record["counts"]["clusters"], record["settings"]["bz"]) == (2, 3, -0.5)
    with pytest.raises(FileExistsError, match="run7-0002"):
        itstrack.root.convert(file, output, entries=[1, 2], **tables)
    assert len(list(output.iterdir())) == 3
    assert len(itstrack.root.convert(file, output, overwrite=True, **tables)) == len(list(output.iterdir())) == 4
