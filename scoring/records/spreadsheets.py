"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from typing import Any

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # and their full-width forms


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front.

    That includes text after a semicolon, where a spreadsheet set to that separator would start a new cell.
    """
    if not isinstance(value, str):
        return value
    parts = value.split(";")
    return ";".join(f"'{part}" if part.lstrip().lstrip('"').startswith(_FORMULA_STARTS) else part for part in parts)
