"""The `itstrack` command."""

import signal
import sys

from . import _native
from ._tracker import prepare_pocl


def main() -> int:
    """Runs the command on `sys.argv`, and returns its exit status."""
    prepare_pocl()
    # Python's handler would only take note of Ctrl-C until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["itstrack", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
