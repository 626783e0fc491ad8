"""The packages that only some modules need."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around imports: if one fails, says which extra provides it."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"itstrack.{name} needs {error.name}; install itstrack with its extra: itstrack[{name}]"
        raise ModuleNotFoundError(message, name=error.name) from None
