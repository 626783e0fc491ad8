"""The commands that need an extra, and how they end."""

import importlib
import sys
import warnings

from ._options import describe


def root() -> int:
    """`itstrack-root`."""
    return _run("itstrack.root._command")


def dask() -> int:
    """`itstrack-dask`."""
    return _run("itstrack.dask._command")


def _run(module: str) -> int:
    """Runs a module's `main`, with warnings and errors as `itstrack` prints them."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        status: int = importlib.import_module(module).main()
    except (ValueError, OSError, RuntimeError, MemoryError, ModuleNotFoundError) as error:
        print("error:", describe(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
