"""The fields of a predictor file: arrays packed as text, and everything checked as it is read."""

import base64
from typing import Any

import numpy as np

LARGEST = 1e100  # squares of stored numbers must stay finite
_TYPES = ("|u1", "<u2", "<f4", "<f8")


def require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"'{what}' is not as it should be")


def get(item: Any, key: str, kind: Any, of: Any = None) -> Any:
    """A field of the given type; `of` is the type of a list's items or a dict's values."""
    value = item[key]
    require(isinstance(value, kind), key)
    if of:
        require(all(isinstance(x, of) for x in (value.values() if kind is dict else value)), key)
    return value


def packed(array: Any) -> dict[str, Any]:
    """In the smallest type that loses nothing."""
    array = np.asarray(array, dtype=float)
    with np.errstate(invalid="ignore", over="ignore"):
        tried = (array.astype(kind) for kind in _TYPES)
        small = next(one for one in tried if np.array_equal(one, array, equal_nan=True))
    text = base64.b64encode(small.tobytes()).decode()
    return {"type": small.dtype.str, "shape": list(array.shape), "base64": text}


def numbers(item: Any, key: str, *shape: int, gaps: bool = False) -> np.ndarray:
    """Packed or plain numbers of this shape, where -1 stands for any length."""
    field = item[key]
    if isinstance(field, dict):
        require(field["type"] in _TYPES, key)
        flat = np.frombuffer(base64.b64decode(field["base64"]), field["type"])
        field = flat.reshape(get(field, "shape", list, int))
    array = np.array(field, dtype=float)
    if not array.size and 0 in shape and -1 not in shape:
        return array.reshape(shape)
    fits = array.ndim == len(shape) and all(
        n in (-1, m) for n, m in zip(shape, array.shape, strict=True)
    )
    require(fits and np.all((np.abs(array) < LARGEST) | (gaps & np.isnan(array))), key)
    return array


def number(item: Any, key: str) -> float:
    return float(numbers(item, key))


def counts(item: Any, key: str, *shape: int) -> np.ndarray:
    array = numbers(item, key, *shape)
    require(np.all((array >= 0) & (array < 2**31) & (array == np.rint(array))), key)
    return array.astype(int)


def annotations(item: Any, count: int) -> list[dict[str, str]]:
    found = get(item, "annotations", list, dict)
    texts = (text for known in found for text in known.values())
    require(len(found) == count and all(isinstance(text, str) for text in texts), "annotations")
    return found
