"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_free(target: Path, overwrite: bool) -> None:
    """Refuses a file or folder that is there already, unless it may be replaced."""
    if target.exists() and not overwrite:
        raise FileExistsError(f"{target} exists already; pass --overwrite to replace it, or choose another place")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A hidden place for a file or a folder, which becomes `target` if the block ends well.

    In a folder that exists, only the files of the same names are replaced.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".itstrack-", dir=target.parent) as home:
        made = Path(home, "new")
        yield made
        if made.is_dir() and target.is_dir():
            for file in sorted(made.iterdir()):
                os.replace(file, target / file.name)
        else:
            os.replace(made, target)
