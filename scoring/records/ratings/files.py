"""Reading a file of ratings against a platform's responses. It only reads, so it takes no lock."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from prosody_core.errors import InputError
from prosody_core.ratings.columns import RATER_ALIASES, SPEAKER_ALIASES, Marks, RatingColumns
from prosody_core.ratings.rated import SCORES, RatingScale
from prosody_core.ratings.tables import Problems, Row, Table, read_table
from scoring.models import Platform, Response, Score
from scoring.records.batching import BATCH, in_batches
from scoring.records.ratings.raters import name_key

MOST_ROWS = 50_000
MOST_RATERS = 1000
LONGEST_NAME = 100
LONGEST_NOTE = 5000

_ALIASES = {"response_id": "response", "id": "response"} | dict.fromkeys(SPEAKER_ALIASES, "test_taker") | RATER_ALIASES
_LOOKUPS = {"test_taker": "test_taker__external_id", "item": "item", "sitting": "sitting__name"}
_COPIED_SHARE = 0.5
"""A column is the machine's if more than this share of its finer values are its scores. By chance a tenth would be."""


@dataclass(frozen=True)
class Entry:
    """What a file says of one response."""

    line: int
    marks: dict[str, Marks] = field(default_factory=dict)
    """By the key of the rater's name."""
    groups: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """How a file was read. It holds none of the file's rows."""

    name: str
    format: str
    scale: RatingScale
    rating_columns: list[str]
    unread_columns: list[str]
    unrated_rows: int


@dataclass(frozen=True)
class RatingsFile:
    reading: Reading
    entries: dict[UUID, Entry]
    problems: Problems = field(default_factory=list)
    raters: dict[str, str] = field(default_factory=dict)
    """Every name in the file by its key, even on rows that are wrong."""


def read_ratings_file(
    platform: Platform,
    source: bytes | Path,
    *,
    name: str | None = None,
    rater: str | None = None,
    scale: RatingScale | None = None,
    delivery: str | None = None,
    groups: Sequence[str] = (),
) -> RatingsFile:
    """`rater` is for rows that name none. `delivery` and `groups` name columns with unusual headings.

    Bad rows are listed in the result. Raises `InputError` for a fault of the whole file.
    """
    table = read_table(source, required=[("response", "test_taker")], aliases=_ALIASES, name=name, allow_malformed=True)
    if len(table.rows) > MOST_ROWS:
        raise InputError(f"{table.name} has more than {MOST_ROWS:,} rows; split it")
    scale, responses = scale or platform.rating_scale, _Responses(platform, table)
    exported = any(_holds_machine_scores(responses, score, score, scale) for score in SCORES if score in table.columns)
    columns = RatingColumns.find(table, scale=scale, delivery=delivery, groups=groups, exported=exported)
    _check_columns(responses, columns, scale, has_rater=bool(rater))
    entries: dict[UUID, Entry] = {}
    raters: dict[str, str] = {}

    def read_row(row: Row) -> bool:
        given, stated = columns.read_marks(row, rater or ""), columns.read_groups(row)
        for marks in given:
            _check_marks(marks)
            raters.setdefault(name_key(marks.rater), marks.rater)
        if not given:
            return False
        if any(len(text) > LONGEST_NAME for text in (*stated, *stated.values())):
            raise InputError(f"a group's name is longer than {LONGEST_NAME} characters")
        entry = entries.setdefault(responses.find(row), Entry(row.line))
        for marks in given:
            earlier = entry.marks.setdefault(name_key(marks.rater), marks)
            if (earlier.values, earlier.note) != (marks.values, marks.note):
                raise InputError(f"there is already another rating or note of this response by {earlier.rater}")
        entry.groups.update(stated)
        return True

    is_rated, problems = table.parse_good_rows(read_row)
    if not (entries or problems):
        raise InputError(f"{table.name} holds no ratings")
    if len(raters) > MOST_RATERS:
        raise InputError(f"{table.name} names more than {MOST_RATERS:,} raters; check its rater column")
    unread = [column for column in table.columns if column not in {*columns.used, *_LOOKUPS, "response"}]
    reading = Reading(table.name, table.format, scale, list(columns.ratings), unread, is_rated.count(False))
    return RatingsFile(reading, entries, problems, raters)


class _Responses:
    """Finds each row's response by its id, or else by its test-taker, item and sitting."""

    def __init__(self, platform: Platform, table: Table) -> None:
        self.platform, self.table = platform, table
        self._ids = {}
        for row in table.rows:
            with suppress(ValueError):
                self._ids[row.line] = UUID(row.text("response"))
        stored = platform.responses.values_list("pk", "test_taker__external_id")
        found = (stored.filter(pk__in=batch) for batch in in_batches(self._ids.values()))
        self._owners = {pk: owner for rows in found for pk, owner in rows}
        self._every_owner = set(self._owners.values())
        self._columns = [column for column in _LOOKUPS if column in table.columns]
        self._by_name = defaultdict(list)
        names = {row.text("test_taker") for row in table.rows if not self._gives_id(row)}
        names |= {form for name in names for form in (_as_shown(name), unicodedata.normalize("NFD", name))}
        for batch in in_batches(names):
            theirs = Response.objects.filter(test_taker__platform=platform, test_taker__external_id__in=batch)
            for pk, *key in theirs.values_list("pk", *(_LOOKUPS[column] for column in self._columns)):
                self._by_name[tuple(map(_as_shown, key))].append((pk, key))

    def _gives_id(self, row: Row) -> bool:
        """A column headed `ID` that holds no response's id is the sheet's own numbering."""
        return "test_taker" not in self._columns or bool(self._ids and row.text("response"))

    def find(self, row: Row) -> UUID:
        if self._gives_id(row):
            return self._find_by_id(row)
        written = [row.text(column) for column in self._columns]
        alike = self._by_name[tuple(map(_as_shown, written))]
        matches = [pk for pk, key in alike if key == written] or [pk for pk, _ in alike]
        if len(matches) != 1:
            given = " and ".join(f"the {column} {row.text(column)[:40]!r}" for column in self._columns)
            advice = "; add a column called response, item or sitting" if matches else ""
            raise InputError(f"{len(matches) or 'no'} responses have {given}{advice}")
        return matches[0]

    def _find_by_id(self, row: Row) -> UUID:
        if (pk := self._ids.get(row.line)) is None or pk not in self._owners:
            raise InputError(f"{self.platform} has no response with the id {row.required('response')[:40]!r}")
        # Spreadsheets rewrite ids such as 007, so only another row's test-taker shows that the columns are out of step.
        if (named := row.text("test_taker")) != self._owners[pk] and named in self._every_owner:
            raise InputError(f"the response with this id is by {self._owners[pk][:40]!r}, and not by {named[:40]!r}")
        return pk


def _as_shown(text: str) -> str:
    """The same for ids that look the same: a Mac may save an accent apart from its letter."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def _holds_machine_scores(responses: _Responses, column: str, score: str, scale: RatingScale) -> bool:
    """Whether a column repeats the stored scores, as in an export whose other columns were deleted or renamed.

    Only values that are finer than the scale's points and halves are compared: a rater may match the others.
    """
    finer: dict[UUID, float] = {}
    for row in responses.table.rows:
        with suppress(InputError):
            value = row.number(column)
            if value is not None and not (2 * value).is_integer() and not scale.has_point(value):
                finer[responses.find(row)] = value
        if len(finer) == BATCH:
            break
    stored = Score.objects.filter(response__in=finer).values_list("response", score)
    # A spreadsheet may have rounded them to one decimal.
    copied = {pk for pk, machine in stored if machine is not None and abs(finer[pk] - machine) < _rounding(finer[pk])}
    return len(copied) > _COPIED_SHARE * len(finer)


def _rounding(value: float) -> float:
    return 0.051 if value == round(value, 1) else 0.001


def _check_columns(responses: _Responses, columns: RatingColumns, scale: RatingScale, *, has_rater: bool) -> None:
    name = responses.table.name
    if not any(score == "delivery" for score, _ in columns.ratings.values()):
        raise InputError(f"{name} needs a column called rating (in an export, delivery is the machine's score)")
    if not has_rater and "" not in columns.raters and not all(number for _, number in columns.ratings.values()):
        raise InputError(f"{name} needs a column called rater, or else say whose ratings these are")
    for column, (score, _) in columns.ratings.items():
        if _holds_machine_scores(responses, column, score, scale):
            raise InputError(f"In {name}, the column {column} holds the machine's scores and not a person's ratings")


def _check_marks(marks: Marks) -> None:
    if not marks.rater:
        raise InputError("rater is empty")
    if len(marks.rater) > LONGEST_NAME:
        raise InputError(f"a rater's name is longer than {LONGEST_NAME} characters")
    if len(marks.note) > LONGEST_NOTE:
        raise InputError(f"a note is longer than {LONGEST_NOTE:,} characters")
    if "delivery" not in marks.values:
        raise InputError(f"{marks.rater} rates {' and '.join(marks.values)} but not delivery")
