"""The one reader for CSV files, as spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import charset_normalizer

from prosody_core.errors import InputError

T = TypeVar("T")

MAX_BYTES = 50_000_000
MAX_ROWS = 500_000
MAX_TITLE_LINES = 50
SEPARATORS = ",;\t|"
ERRORS_SHOWN = 10

_NO_NUMBER = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def column_name(heading: str) -> str:
    """`Test-Taker ` and `test taker` both name the column `test_taker`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", heading).casefold()).strip("_")


def identity(name: str) -> str:
    """The same for `Ann Lee` and `ann  lee.`: one speaker typed in two ways would sit on both sides of a split."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where the row starts in the file, counting from 1."""
    cells: Mapping[str, str]
    decimal_marks: Mapping[str, str]
    """For each column, the mark that the file shows to be its decimal one."""

    def text(self, column: str) -> str:
        """The cell without surrounding spaces; empty if the file has no such column."""
        return self.cells.get(column, "")

    def required(self, column: str) -> str:
        if not self.text(column):
            raise InputError(f"{column} is empty")
        return self.text(column)

    def number(self, column: str) -> float | None:
        """The cell as a number, with a decimal point or comma; None if it is empty or `NA`."""
        cell = self.text(column)
        text = unicodedata.normalize("NFKC", cell).lower().replace("\N{MINUS SIGN}", "-")
        if text in _NO_NUMBER:
            return None
        if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
            raise InputError(f"{column} is {cell[:40]!r}, which is not a plain number such as 3 or 6.5")
        if _MAYBE_THOUSANDS.fullmatch(text) and self.decimal_marks[column] not in text:
            raise InputError(f"{column} is {cell!r}, which could be {value:g} or {value * 1000:g}; write one of those")
        return value


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]

    def parse(self, convert: Callable[[Row], T]) -> list[T]:
        """Convert every row, or raise one `InputError` that names the lines on which `convert` raised one."""
        values, problems = [], []
        for row in self.rows:
            try:
                values.append(convert(row))
            except InputError as error:
                problems.append((row.line, str(error)))
        _refuse_rows(self.name, problems)
        return values


def read_table(
    source: Path | bytes,
    *,
    required: Sequence[str | tuple[str, ...]],
    aliases: Mapping[str, str] | None = None,
    name: str | None = None,
) -> Table:
    """Read a CSV file whatever its separator, letter case, title rows or empty rows.

    The header is the first line that has every `required` column; a tuple there stands for any one of its names.
    `aliases` maps other headings to a column's name, and applies only if the file lacks that column.
    All names are in the form that `column_name` gives. Raises `InputError`.
    """
    name = name or (source.name if isinstance(source, Path) else "The file")
    stream = io.StringIO(_read_text(source, name), newline="")
    wanted = [(names,) if isinstance(names, str) else names for names in required]
    header_line, separator, header = _find_header(stream, wanted, aliases or {}, name)
    columns = tuple(filter(None, header))
    if repeated := [column for column, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{name}, line {header_line}: more than one column is called {repeated[0]}")

    rows: list[Row] = []
    problems = []
    decimal_marks: dict[str, str] = {}
    for line, cells in _records(stream, separator, header_line, name):
        if any(cells[len(header) :]):
            advice = f"put quotes round any value that holds {separator!r}"
            problems.append((line, f"{len(cells)} values under {len(header)} headings; {advice}"))
        elif len(rows) == MAX_ROWS:
            raise InputError(f"{name} has more than {MAX_ROWS:,} rows; split it")
        else:
            rows.append(Row(line, {key: cell for key, cell in zip(header, cells, strict=False) if key}, decimal_marks))
    _refuse_rows(name, problems)
    if not rows:
        raise InputError(f"{name} has no rows below its header")
    decimal_marks.update({column: _decimal_mark(rows, column, separator) for column in columns})
    return Table(name, columns, tuple(rows))


def _read_text(source: Path | bytes, name: str) -> str:
    if isinstance(source, Path):
        try:
            with source.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}") from error
    if len(source) > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 1_000_000} MB; split it")
    text = charset_normalizer.from_bytes(source, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or "\0" in str(text):
        raise InputError(f'{name} is not a CSV file that can be read; save it as "CSV UTF-8"')
    return str(text)


def _find_header(
    stream: io.StringIO, wanted: list[tuple[str, ...]], aliases: Mapping[str, str], name: str
) -> tuple[int, str, list[str]]:
    """Advance `stream` past the header, and return its line number, separator and column names."""
    fewest_missing = wanted
    for number, line in enumerate(islice(stream, MAX_TITLE_LINES + 1), start=1):
        if len(line) > csv.field_size_limit():
            continue
        separator, headings = max(
            ((mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])) for mark in SEPARATORS),
            key=lambda split: len(split[1]),
        )
        header = [column_name(heading) for heading in headings]
        for alias, column in aliases.items():
            if alias in header and column not in header:
                header[header.index(alias)] = column
        missing = [names for names in wanted if not set(names) & set(header)]
        if not missing:
            return number, separator, header
        fewest_missing = min(fewest_missing, missing, key=len)
    needed = " and ".join(f"a column called {' or '.join(names)}" for names in fewest_missing)
    raise InputError(f"{name} needs a header row with {needed}")


def _records(stream: io.StringIO, separator: str, header_line: int, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: check this row's quotation marks ({error})") from error


def _decimal_mark(rows: list[Row], column: str, separator: str) -> str:
    """Settles whether `1,250` is a fraction, by the column's other numbers or else by the separator."""
    for row in rows:
        cell = row.text(column)
        for mark in ".,":
            if mark in cell and _NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell):
                return mark
    # Spreadsheets separate with semicolons in the countries where the comma is the decimal mark.
    return "," if separator == ";" else "."


def _refuse_rows(name: str, problems: list[tuple[int, str]]) -> None:
    lines = [f"{name}, line {line}: {problem}" for line, problem in problems[:ERRORS_SHOWN]]
    if len(problems) > ERRORS_SHOWN:
        lines.append(f"... and {len(problems) - ERRORS_SHOWN} more rows")
    if lines:
        raise InputError("\n".join(lines))
