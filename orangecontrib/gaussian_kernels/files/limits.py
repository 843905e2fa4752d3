"""How large a file may be, and how a long read reports back."""

from collections.abc import Callable

# Called with the share done. It may raise to stop the work.
Progress = Callable[[float], None]

MAX_BYTES = 2_000_000_000
MAX_LINE_LENGTH = 20_000_000
MAX_LINES = 2_000_000
MAX_COLUMNS = 1_000_000
MAX_VALUES = 250_000_000
# Single-cell counts, which are nearly all zeros, pack about a hundredfold.
MAX_PACKING = 300
ANY_PACKING_BELOW = 20_000_000


def no_progress(share: float) -> None:
    pass


def part(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + share * (end - start))


def check(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise ValueError(
            f"The file holds more than {limit:,} {unit}, which is the limit. "
            "Save the genes and samples you need in a smaller file."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    check(unpacked, MAX_BYTES, "bytes")
    if unpacked > max(ANY_PACKING_BELOW, MAX_PACKING * packed):
        raise ValueError(
            f"The file unpacks to more than {MAX_PACKING} times its size, which expression "
            "data do not. If you trust it, save it unpacked and open that."
        )
