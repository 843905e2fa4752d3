"""How large a file may be."""

MAX_BYTES = 2_000_000_000
MAX_LINE_LENGTH = 20_000_000
MAX_LINES = 2_000_000
MAX_COLUMNS = 1_000_000
MAX_VALUES = 250_000_000
MAX_CELLS = 50_000_000  # where each is held as text
# Single-cell counts, which are nearly all zeros, pack about a hundredfold.
MAX_PACKING = 300
ANY_PACKING_BELOW = 20_000_000


class TooLarge(ValueError):
    pass


def check(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise TooLarge(
            f"The file holds more than {limit:,} {unit}, which is the limit. "
            "Save the genes and samples you need in a smaller file."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    check(unpacked, MAX_BYTES, "bytes")
    if unpacked > max(ANY_PACKING_BELOW, MAX_PACKING * packed):
        raise TooLarge(
            f"The file unpacks to more than {MAX_PACKING} times its size, which expression "
            "data do not. If you trust it, save it unpacked and open that."
        )
