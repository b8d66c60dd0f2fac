"""The options of a request, as the JSON that the native half reads."""

import json
import math
import os
import sys
from collections.abc import Iterable

from ._audio import PathLike, path_of

JsonPath = str | list[int]


def several(values: PathLike | Iterable[PathLike]) -> list[str]:
    """One text or path is not taken apart."""
    each = [values] if isinstance(values, str | bytes | os.PathLike) else values
    return [path_of(value) for value in each]


def json_path(path: str) -> JsonPath:
    """A path that is not UTF-8 goes as its bytes."""
    try:
        path.encode()
    except UnicodeEncodeError:
        return list(os.fsencode(path))
    return path


def json_paths(paths: PathLike | Iterable[PathLike] | None) -> list[JsonPath]:
    return [] if paths is None else [json_path(path) for path in several(paths)]


def encode(options: dict[str, object]) -> str:
    """An option that is `None` is left out, and so has its default."""

    def plain(value: object) -> object:
        # NumPy's scalars have `item`.
        value = value.item() if hasattr(value, "item") else value
        return sys.float_info.max if value == math.inf else value

    given = {name: plain(value) for name, value in options.items() if value is not None}
    return json.dumps(given, allow_nan=False)
