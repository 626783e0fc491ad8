"""Many time frames on a Dask cluster. It needs the extra `itstrack[dask]`, on the workers too.

Time frames are independent, so each is one task, and Dask does all of the scheduling.
"""

from .._extras import extra

with extra("dask"):
    from ._client import reconstruct

__all__ = ["reconstruct"]
