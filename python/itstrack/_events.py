"""awkward arrays and uproot's trees as Arrow columns. The library's reader unpacks their lists and records.

It is imported only for such an input, so the package does not depend on either library.
"""

from typing import Any

import awkward as ak
import pyarrow as pa


def as_column(values: ak.Array) -> pa.Array:
    """Without awkward's own extension types, which the reader does not know."""
    return ak.to_arrow(values, extensionarray=False)


def columns_of(events: Any, name: str) -> dict[str, ak.Array]:
    """The columns of an awkward array of records, or of a tree or a file that uproot has opened."""
    if not isinstance(events, ak.Array):
        from .root._plain import read_branches

        columns = read_branches(events)
    elif events.fields:
        columns = dict(zip(events.fields, ak.unzip(events), strict=True))
    else:
        raise TypeError(f"{name} is an awkward array of {events.type}, but must hold records with named members")

    def dotted(column: str) -> str:
        """A TTree holds the member `hits.x` as `hits_x`, beside a counter `nhits`."""
        collection, _, member = column.partition("_")
        is_member = member and f"n{collection}" in columns and columns[column].ndim > 1
        return f"{collection}.{member}" if is_member else column

    return {dotted(column): values for column, values in columns.items()}
