"""Errors that name their file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def explained(path: Path, name: str = "") -> Iterator[None]:
    """Turn every failure to read into a ValueError that names the file."""
    name = name or path.name
    try:
        yield
    except FileNotFoundError as error:
        raise ValueError(f"{name} is not in {path.parent}. Choose it again.") from error
    except OSError as error:
        raise ValueError(
            f"{name} cannot be opened ({error.strerror}). "
            "Close it in other programs, or copy it to a folder of your own."
        ) from error
    except MemoryError as error:
        raise ValueError(f"{name} does not fit in memory. Save fewer genes or samples.") from error
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
