"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

# The start of a cell that goes on with one of the four signs of a formula, or with a full-width form of one.
_FORMULA = re.compile('(^|;)(?=\\s*"*[-=+@\uff1d\uff0b\uff0d\uff20])')
_RETURNS_THE_LINE = SimpleNamespace(write=str)


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    return "".join(map(csv_row, rows))


def csv_row(cells: Iterable[Any], ending: str = "\r\n") -> str:
    safe = [_as_text(cell) if isinstance(cell, str) else cell for cell in cells]
    line = csv.writer(_RETURNS_THE_LINE).writerow(safe)
    return line.removesuffix("\r\n") + ending


def _as_text(value: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front.

    That includes text after a semicolon, where a spreadsheet set to that separator would start a new cell.
    """
    if value[:1].isalnum() and ";" not in value:
        return value
    return _FORMULA.sub(lambda start: start[0] + "'", value)
