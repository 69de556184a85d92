"""The one reader for tables: CSV files as spreadsheets save them, and Excel workbooks."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from prosody_core.errors import InputError
from prosody_core.ratings.workbooks import is_workbook, read_sheets
from prosody_core.text.encoding import decode_text

MAX_BYTES = 50_000_000
MAX_ROWS = 500_000
MAX_TITLE_LINES = 50
SEPARATORS = ",;\t|"
ERRORS_SHOWN = 10

Problems = list[tuple[int, str]]
"""Lines of a file, each with what is wrong there."""

_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
_NO_NUMBER = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def column_name(heading: str) -> str:
    """`Test-Taker ` and `test taker` both name the column `test_taker`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", heading).casefold()).strip("_")


def identity(name: str) -> str:
    """The same for `Ann Lee` and `ann  lee.`: a person whose name is typed in two ways is still one person."""
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split()).rstrip(".")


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
    format: str
    """Its encoding, or the sheet of a workbook."""
    malformed: Problems
    """Rows that do not fit under the header, and are not among `rows`."""

    def parse[T](self, convert: Callable[[Row], T]) -> list[T]:
        """Convert every row, or raise one `InputError` that names the lines on which `convert` raised one."""
        values, problems = self.parse_good_rows(convert)
        _refuse_rows(self.name, problems)
        return values

    def parse_good_rows[T](self, convert: Callable[[Row], T]) -> tuple[list[T], Problems]:
        values, problems = [], list(self.malformed)
        for row in self.rows:
            try:
                values.append(convert(row))
            except InputError as error:
                problems.append((row.line, str(error)))
        return values, sorted(problems)


@dataclass(frozen=True)
class _Header:
    """What a header row must hold."""

    required: list[tuple[str, ...]]
    aliases: Mapping[str, str]

    def names(self, headings: Sequence[str]) -> list[str]:
        names = [column_name(heading) for heading in headings]
        for alias, column in self.aliases.items():
            if alias in names and column not in names:
                names[names.index(alias)] = column
        return names

    def lacks(self, headings: Sequence[str]) -> list[tuple[str, ...]]:
        names = set(self.names(headings))
        return [choices for choices in self.required if names.isdisjoint(choices)]

    def position(self, top: Sequence[Sequence[str]]) -> int | None:
        return next((index for index, headings in enumerate(top) if not self.lacks(headings)), None)

    def not_found(self, name: str, top: Iterable[Sequence[str]]) -> InputError:
        fewest = min(map(self.lacks, top), key=len, default=self.required)
        needed = " and ".join(f"a column called {' or '.join(choices)}" for choices in fewest)
        return InputError(f"{name} needs a header row with {needed}")


def read_table(
    source: Path | bytes,
    *,
    required: Sequence[str | tuple[str, ...]],
    aliases: Mapping[str, str] | None = None,
    name: str | None = None,
    allow_malformed: bool = False,
) -> Table:
    """Read a CSV file or a workbook, whatever its separator, letter case, title rows or empty rows.

    The header is the first line that has every `required` column; a tuple there stands for any one of its names.
    `aliases` maps other headings to a column's name, and applies only if the file lacks that column.
    All names are in the form that `column_name` gives. Raises `InputError`.
    """
    name = name or (source.name if isinstance(source, Path) else "The file")
    data = _read_bytes(source, name)
    wanted = _Header([(names,) if isinstance(names, str) else names for names in required], aliases or {})
    records, separator, file_format = (_from_workbook if is_workbook(data) else _from_csv)(data, wanted, name)
    header_line, headings = next(records)
    header = wanted.names(headings)
    columns = tuple(filter(None, header))
    if repeated := [column for column, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{name}, line {header_line}: more than one column is called {repeated[0]}")

    rows: list[Row] = []
    malformed = []
    decimal_marks: dict[str, str] = {}
    for line, cells in records:
        # In a workbook a value cannot slip into the next column, so one beside the table is only a remark.
        if separator and any(cells[len(header) :]):
            advice = f"put quotes round any value that holds {separator!r}"
            malformed.append((line, f"{len(cells)} values under {len(header)} headings; {advice}"))
        elif len(rows) == MAX_ROWS:
            raise InputError(f"{name} has more than {MAX_ROWS:,} rows; split it")
        else:
            rows.append(Row(line, {key: cell for key, cell in zip(header, cells, strict=False) if key}, decimal_marks))
    if not allow_malformed:
        _refuse_rows(name, malformed)
    if not (rows or malformed):
        raise InputError(f"{name} has no rows below its header")
    decimal_marks.update({column: _decimal_mark(rows, column, separator) for column in columns})
    return Table(name, columns, tuple(rows), file_format, malformed)


def _read_bytes(source: Path | bytes, name: str) -> bytes:
    if isinstance(source, Path):
        try:
            with source.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}") from error
    if len(source) > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 1_000_000} MB; split it")
    if source.startswith(_OLD_OFFICE_FILE):
        raise InputError(f'{name} is an .xls workbook, or has a password; save it as .xlsx or "CSV UTF-8"')
    return source


def _from_workbook(data: bytes, wanted: _Header, name: str) -> tuple[Iterator[tuple[int, list[str]]], str, str]:
    """As `_from_csv`, for the one sheet that has the header."""
    sheets = read_sheets(data, name)
    tops = {title: [cells for _, cells in records[: MAX_TITLE_LINES + 1]] for title, records in sheets.items()}
    found = {title: at for title, top in tops.items() if (at := wanted.position(top)) is not None}
    if not found:
        raise wanted.not_found(name, (cells for top in tops.values() for cells in top))
    if len(found) > 1:
        raise InputError(f"{name} has such a table on the sheets {' and '.join(found)}; save each as a file of its own")
    [(title, at)] = found.items()
    return iter(sheets[title][at:]), "", f"an Excel workbook, sheet {title}"


def _from_csv(data: bytes, wanted: _Header, name: str) -> tuple[Iterator[tuple[int, list[str]]], str, str]:
    """The numbered rows from the header on, the separator and the encoding."""
    text, encoding = decode_text(data, name)
    stream = io.StringIO(text, newline="")
    top = [_split(line) for line in islice(stream, MAX_TITLE_LINES + 1)]
    at = wanted.position([headings for _, headings in top])
    if at is None:
        raise wanted.not_found(name, (headings for _, headings in top))
    stream.seek(0)
    separator, headings = top[at]
    return (
        chain([(at + 1, headings)], _records(islice(stream, at + 1, None), separator, at + 1, name)),
        separator,
        encoding,
    )


def _split(line: str) -> tuple[str, list[str]]:
    """The separator that gives a line the most cells, and those cells."""
    line = line if len(line) <= csv.field_size_limit() else ""
    splits = ((mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])) for mark in SEPARATORS)
    return max(splits, key=lambda split: len(split[1]))


def _records(lines: Iterable[str], separator: str, header_line: int, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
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


def _refuse_rows(name: str, problems: Problems) -> None:
    lines = [f"{name}, line {line}: {problem}" for line, problem in problems[:ERRORS_SHOWN]]
    if len(problems) > ERRORS_SHOWN:
        lines.append(f"... and {len(problems) - ERRORS_SHOWN} more rows")
    if lines:
        raise InputError("\n".join(lines))
