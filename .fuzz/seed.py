"""Writes small valid inputs for each target: python .fuzz/seed.py ITSTRACK CORPUS."""

import bz2
import hashlib
import io
import json
import lzma
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parent.parent
STORED = ROOT / "tests/product/stored/1"
RECIPE = {"architecture": "gfx906", "source": "0" * 64, "settings": "1" * 64, "options": "2" * 64}
RECIPE |= {"compiler": "hiprtc 5.2", "driver": ""}


def clusters() -> pa.Table:
    return pq.read_table(STORED / "frame/clusters.parquet").take([0, 20, 40, 60, 80, 100, 120, 140])


def tables() -> Iterator[pa.Table]:
    plain = clusters().select(["x", "y", "z"])
    yield clusters()
    yield plain.append_column("part", pa.array(["barrel", None, "0", "disc"] * 2))
    yield plain.append_column("rof", pa.array(["7", "8"] * 4).dictionary_encode())
    yield plain.append_column("more", pa.array([[1, 2], None] * 4)).append_column("bc", pa.array([True] * 8))
    yield plain.set_column(2, "z", plain["z"].cast(pa.decimal128(12, 6)))
    hits = [plain.slice(0, 3).to_pylist(), None, plain.slice(3).to_pylist()]
    yield pa.table({"event": [4, 5, 6], "hits": hits})
    yield pa.table({axis: [plain[axis].to_pylist()] for axis in "xyz"} | {"part": [["barrel", "0"] * 4]})


def parquet() -> Iterator[bytes]:
    forms: list[dict[str, object]] = [
        {"compression": name} for name in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]
    ]
    forms.append({"compression": "none", "data_page_version": "2.0", "row_group_size": 5})
    forms.append({"compression": "none", "write_page_checksum": True})
    for text in ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"]:
        encodings = {"x": "BYTE_STREAM_SPLIT", "layer": "DELTA_BINARY_PACKED", "part": text, "part.list.element": text}
        forms.append({"compression": "none", "use_dictionary": False, "column_encoding": encodings})
    for table in tables():
        for form in forms:
            file = io.BytesIO()
            pq.write_table(table, file, store_schema=False, write_statistics=False, **form)
            yield file.getvalue()


def arrow() -> Iterator[bytes]:
    views = clusters().select(["x", "y", "z"]).append_column("part", pa.array(["0"] * 8, pa.string_view()))
    for table in [*tables(), views]:
        for new in [pa.ipc.new_file, pa.ipc.new_stream]:
            for compression in [None, "lz4", "zstd"]:
                file = io.BytesIO()
                with new(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
                    writer.write_table(table, max_chunksize=5)
                yield file.getvalue() * (2 if new is pa.ipc.new_stream and not compression else 1)


def text() -> Iterator[bytes | str]:
    rows = [",".join(f"{value:.5g}" for value in row.values()) for row in clusters().to_pylist()]
    csv = "\n".join([",".join(clusters().column_names), *rows, ""])
    yield from [csv, csv.encode("utf-16"), "A title\r\n\r\n#" + csv + csv]
    yield from [csv.replace(",", mark) for mark in ["\t", "  ", " * ", "|"]]
    yield csv.replace(",", ";").replace(".", ",").replace("\n", "\r")
    yield 'x [mm],y_mm,z,chip,sigma_z,orbit,note\n"23.4",1,0,5,0.001,9,"a\nb"\n'
    yield "hit_id,x,y,z,volume_id,layer_id,module_id\n1,32,1,5,8,2,1\n2,50,0,600,9,2,1\n"
    yield f"geometry_id,tx,ty,tz,tpx,rof\n{8 << 56 | 2 << 36},32,1,5,0,1.23457e+06\n"
    yield "rof,vx,vy,vz,sigma_x,cov_z_z\n3,0.03,-0.02,4.1,0.005,1e-4\n"


def compressed() -> Iterator[bytes]:
    csv = b"x,y,z\n2.3,0,1\n"
    yield from [pa.compress(csv, codec, asbytes=True) * 2 for codec in ["gzip", "zstd", "lz4"]]
    yield from [bz2.compress(csv), lzma.compress(csv, preset=0)]
    for method in [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", method) as archive:
            archive.writestr("hits.csv", csv)
        yield file.getvalue()


def assignments() -> Iterator[str]:
    yield "mode=sync_misaligned; beam=.1,-0.2; diamond=True; diamond_width=[1.,2,3e-1]; systematic_error_z[2]=1e-3"
    yield "passes=[{seedings=[{layers=[4,5,6],pointing='beam',min_length=4}]}];min_pt=default"
    yield from ["max_memory=128M", "max_memory=1.5 GiB"]
    manual = (ROOT / "docs/settings.md").read_text()
    for key in sorted(set(re.findall(r"`([A-Za-z][\w.]+)", manual))):
        yield from [f"{key}=1", f"ITSCATrackerParam.{key}=1"]


def arguments() -> Iterator[str]:
    yield "reco a -o b --beam 0.1,-0.2 --columns x=px,alpha= --where det=0 --units mm --max-memory 128M --device all"
    yield "report a b --rofs 3,10-12 --first-layer 1"
    yield "simulate -o a --pt 5,50 --system pbpb --rofs 3 --beam 0,0"
    yield "kernels build --arch gfx906,sm_90 -o a --block-size 64"


def elf(machine: int, sections: list[tuple[str, int, bytes]]) -> bytes:
    """Sections are names, types and contents. The first holds the names of all sections and symbols."""
    names = b"\0k\0.strtab\0" + b"".join(name.encode() + b"\0" for name, _, _ in sections)
    body, table = b"", bytes(64)
    for name, kind, content in [(".strtab", 3, names), *sections]:
        place = names.index(name.encode() + b"\0")
        table += struct.pack("<IIQQQQIIQQ", place, kind, 0, 0, 64 + len(body), len(content), 1, 0, 4, 24)
        body += content + bytes(-len(content) % 8)
    fields = (2, machine, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(sections) + 2, 1)
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQIHHHHHH", *fields) + body + table


def code_objects() -> Iterator[bytes]:
    def word(name: str) -> bytes:
        return bytes([0xA0 + len(name)]) + name.encode()

    keys = [".vgpr_count", ".sgpr_count", ".private_segment_fixed_size", ".group_segment_fixed_size"]
    kernel = b"\x85" + word(".name") + word("k") + b"".join(word(key) + b"\x20" for key in keys)
    metadata = b"\x81" + word("amdhsa.kernels") + b"\x91" + kernel
    note = struct.pack("<III", 7, len(metadata), 32) + b"AMDGPU\0\0" + metadata + bytes(-len(metadata) % 4)
    amd = elf(224, [(".note", 7, note)])
    yield amd
    yield b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 64, len(amd), 8) + b"hipv4-am" + amd
    info = b"".join(struct.pack("<BBHII", 4, kind, 8, 1, 32) for kind in [0x2F, 0x12])
    symbols = bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0, 1, 0, 0)
    yield elf(190, [(".symtab", 2, symbols), (".nv.info", 1, info), (".nv.shared.k", 1, bytes(8))])


def manifest(architectures: list[str]) -> str:
    objects = [{"file": "code", "recipe": RECIPE | {"architecture": name}, "kernels": ["k"]} for name in architectures]
    return json.dumps({"format_version": 1, "objects": objects})


def main(program: str, corpus: Path) -> None:
    def write(target: str, seeds: Iterable[bytes | str]) -> None:
        (corpus / target).mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            content = seed.encode() if isinstance(seed, str) else seed
            (corpus / target / hashlib.sha1(content).hexdigest()).write_bytes(content)

    def run(*words: str | Path) -> bytes:
        return subprocess.run([program, *words], check=True, capture_output=True).stdout

    write("text", text())
    write("number", ["1.234", "-1,5", "\u22121.234,5", "1'234'567", "2,5E-03", "True", "9007199254740993"])
    write("parquet", parquet())
    write("arrow", arrow())
    write("compressed", compressed())
    write("parts", ["part.10.parquet\npart.9.parquet", "event=7/a.parquet\nevent=8/run=x/b.pq"])
    write("assignments", assignments())
    write("arguments", ["\n".join(["itstrack", *line.split()]) for line in arguments()])
    printed = [run("settings", "--expand", "--mode", mode) for mode in ["sync", "cosmics"]]
    write("settings", [re.sub(rb"#.*\n", b"", each) for each in [*printed, (STORED / "settings.toml").read_bytes()]])
    write("settings", ["[[passes]]\nseedings = [{ layers = [4, 5, 6] }]\n", 'mode = "sync"\n'.encode("utf-16")])
    write("detector", [path.read_bytes() for path in (ROOT / "src/geometry/detectors").iterdir()])
    write("set_json", [(STORED / "frame/set.json").read_bytes(), '{"detector": "detector.toml", "rofs": 9}'])
    write("code_object", code_objects())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("reco", STORED / "frame", "-o", folder / "out", "--backend", "cpu")
        records = [json.loads((result / "run.json").read_text()) for result in [folder / "out", STORED / "result"]]
        write("run_json", [json.dumps(record, separators=(",", ":")) for record in records])
        write("run_json", ['{"format_version":1,"artefacts":["cells.csv"],"stages":{"fit":{"milliseconds":1}}}'])
        (folder / "code").write_bytes(next(code_objects()))
        for architectures in [[], ["gfx906"], ["sm_90", "opencl:pocl"]]:
            (folder / "manifest.json").write_text(manifest(architectures))
            run("kernels", "pack", folder, "-o", folder / "bundle")
            write("manifest", [manifest(architectures)])
            write("bundle", [(folder / "bundle").read_bytes()])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
