"""The `itstrack-root` command."""

import argparse
import sys

from . import convert, write


def _entries(text: str) -> list[int]:
    ends = [[int(end) for end in piece.split("-", 1)] for piece in text.split(",")]
    if any(not 0 <= pair[-1] - pair[0] < 1_000_000 for pair in ends):
        raise argparse.ArgumentTypeError("expected numbers or rising ranges, such as 3,10-12")
    return [entry for pair in ends for entry in range(pair[0], pair[-1] + 1)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("itstrack-root", description="O2's ROOT files in, and ROOT trees out")
    commands = parser.add_subparsers(dest="command", required=True)

    inward = commands.add_parser("convert", help="turn hits or clusters into inputs of `itstrack reco`")
    inward.add_argument("path", metavar="FILE.root", help="an o2sim_HitsITS.root, an o2clus_its.root or a plain tree")
    inward.add_argument("-o", "--output", metavar="DIR", required=True, help="time frames get a folder each in it")
    inward.add_argument("--chips", "--matrices", dest="matrices", metavar="FILE", help="for clusters: chips' places")
    inward.add_argument("--dictionary", metavar="FILE", help="for clusters: the table of shapes they were made with")
    inward.add_argument("--entries", metavar="N,...", type=_entries, help="for clusters: time frames, such as 3,10-12")
    inward.add_argument("--bz", metavar="TESLA", type=float, help="the field along z, signed, for set.json")

    outward = commands.add_parser("export", help="write a result as ROOT trees")
    outward.add_argument("result", metavar="DIR", help="a folder that `itstrack reco` wrote")
    outward.add_argument("-o", "--output", dest="path", metavar="FILE.root", required=True)
    for command in (inward, outward):
        command.add_argument("--overwrite", action="store_true", help="replace earlier files")
    return parser


def main() -> int:
    """Runs the command on `sys.argv`. `convert` prints the folders that it wrote."""
    arguments = vars(_parser().parse_args())
    if arguments.pop("command") == "convert":
        for folder in convert(**arguments):
            print(folder)
    else:
        write(**arguments)
        print("wrote", arguments["path"], file=sys.stderr)
    return 0
