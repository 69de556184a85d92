"""The cells of an Excel workbook (.xlsx), as the text that a CSV file would hold."""

import io
import warnings
import zipfile
from typing import Any

import openpyxl

from prosody_core.errors import InputError

MAX_UNPACKED_BYTES = 100_000_000
MAX_CELLS = 10_000_000

Records = list[tuple[int, list[str]]]
"""The rows that are not empty, each with its number."""


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def read_sheets(data: bytes, name: str) -> dict[str, Records]:
    """The visible sheets, by title. A formula gives the value that was saved with it. Raises `InputError`."""
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB; split it")
        with warnings.catch_warnings(action="ignore"):  # They are about styles, which are not read.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            return {sheet.title: _records(sheet, name) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever the zip and XML parsers raise.
        raise InputError(f'{name} is not a workbook that can be read; save it as .xlsx or "CSV UTF-8"') from error


def _records(sheet: Any, name: str) -> Records:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    records, cells_read = [], 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells_read += len(values) + 1
        if cells_read > MAX_CELLS:
            raise InputError(f"{name} has more than {MAX_CELLS:,} cells on a sheet; split it")
        if any(cells := [_text(value) for value in values]):
            records.append((number, cells))
    return records


def _text(value: object) -> str:
    """Excel shows 15 digits of a number, which hides the rounding errors of its formulas."""
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).strip()
