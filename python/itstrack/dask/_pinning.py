"""Sharing out a machine's GPUs among its workers.

Workers come and go, and know nothing of each other. So each locks the first free one of some numbered files, which
the system unlocks when it dies, and that number picks its GPU.
"""

import fcntl
import functools
import hashlib
import itertools
import os
import tempfile
from pathlib import Path

from .._tracker import devices

# Workers that agree on these see the same GPUs.
_VIEW = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "SLURM_JOB_ID", "_CONDOR_SLOT")


def own_device(backend: str) -> int:
    """The number of this process's device among those of `backend`."""
    found = devices(backend)
    if backend.lower() == "auto":
        # OpenCL lists the same cards again, and CPUs too.
        found = [device for device in found if device.backend in ("hip", "cuda")]
    numbers = sorted({device.number for device in found})
    return numbers[_seat(os.getpid()) % len(numbers)] if len(numbers) > 1 else 0


@functools.cache
def _seat(process: int) -> int:
    """The lowest number that no other living worker has. It is kept until `process`, which is this one, ends."""
    view = hashlib.sha256(repr([os.uname().nodename, *map(os.environ.get, _VIEW)]).encode()).hexdigest()[:16]
    for seat in itertools.count():
        path = Path(tempfile.gettempdir(), f"itstrack-{os.getuid()}-{view}-{seat}.lock")
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(descriptor)
    return seat
