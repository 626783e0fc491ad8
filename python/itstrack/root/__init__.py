"""O2's ROOT files as inputs, and results as ROOT trees. It needs the extra `itstrack[root]`.

The reader of clusters follows O2's source, and has not met a real file.
"""

from .._extras import extra

with extra("root"):
    from ._clusters import read_clusters
    from ._convert import convert
    from ._hits import read_hits
    from ._write import write

__all__ = ["convert", "read_clusters", "read_hits", "write"]
