"""Which columns of a table hold ratings and groups. Imports into the service and rated folders share these rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from prosody_core.errors import InputError
from prosody_core.model.scores import SUBSCORES
from prosody_core.ratings.rated import CEFR, POINT_NAMES, SCORES, RatingScale
from prosody_core.ratings.tables import Row, Table, column_name

_RATER_HEADINGS = ("rater", "rater_id", "rater_name", "reviewer", "examiner", "marker", "judge")
RATER_ALIASES = dict.fromkeys(_RATER_HEADINGS[1:], "rater")
SPEAKER_ALIASES = (
    *("test_taker", "test_taker_id", "speaker", "speaker_id", "candidate", "candidate_id", "student"),
    *("speaker_name", "participant"),
)

_DELIVERY_HEADINGS = ("delivery", "prosodic", "prosody", "score", "rating", "band", "sc")
_CEFR_HEADINGS = ("cefr", "cefr_level")
_NOTE_HEADINGS = ("note", "notes", "comment", "comments", "remark", "remarks")
_GROUPS = frozenset(
    {"group", "gender", "sex", "age", "l1", "first_language", "native_language", "accent", "country", "region"}
)
_STATUSES = frozenset({"queued", "processing", "scored", "unscorable", "failed"})
_ONLY_IN_EXPORTS = frozenset({"interval_low", "interval_high", "overridden", "finalised"})


@dataclass(frozen=True)
class Marks:
    """What one rater said in one row."""

    rater: str
    """Empty if neither the table nor the caller names one."""
    values: dict[str, float]
    note: str
    is_placeholder: bool
    """The rater is known only by a column's number, which another file may use for someone else."""


@dataclass(frozen=True)
class RatingColumns:
    ratings: dict[str, tuple[str, str]]
    """For each column, the score that it rates and, if it is one of a numbered set, its number."""
    raters: dict[str, str]
    notes: dict[str, str]
    """For each number, the column that goes with it. The one without a number is under the empty string."""
    groups: tuple[str, ...]
    scale: RatingScale | None

    @classmethod
    def find(
        cls,
        table: Table,
        *,
        scale: RatingScale | None,
        delivery: str | None = None,
        groups: Sequence[str] = (),
        exported: bool = False,
    ) -> RatingColumns:
        """`delivery` and `groups` name columns whose headings are not among the usual ones.

        In a table that was `exported` from the service, or looks so, the columns named after scores are the machine's.
        """
        named_groups = [column_name(name) for name in groups]
        chosen = column_name(delivery) if delivery else None
        for name in (*named_groups, chosen):
            if name is not None and name not in table.columns:
                raise InputError(f"{table.name} has no column called {name}; it has {', '.join(table.columns)}")
        machine = SCORES if exported or _looks_exported(table) else ()
        columns = [column for column in table.columns if column not in machine]
        raters = _numbered(_RATER_HEADINGS, columns)
        headings = _DELIVERY_HEADINGS + (_CEFR_HEADINGS if scale and scale.name == CEFR else ())
        found = {"delivery": {"": chosen} if chosen else _delivery_columns(headings, columns, table.name)}
        if not found["delivery"]:
            # With nothing else to go by, `rater 1` and `rater 2` hold ratings and not names.
            found["delivery"] = {number: raters.pop(number) for number in list(raters) if number}
        found |= {score: _numbered([score], columns) for score in SUBSCORES}
        if {"accuracy", "prosodic"} <= set(columns) and not found["pronunciation"]:
            found["pronunciation"] = {"": "accuracy"}  # as in speechocean762; in other rubrics it is grammar
        ratings = {column: (score, number) for score in SCORES for number, column in found[score].items()}
        if chosen:
            ratings[chosen] = ("delivery", "")  # It may be headed as a subscore.
        usual_groups = [name for name in columns if name in _GROUPS or name.startswith(("group_", "groups_"))]
        notes = _numbered(_NOTE_HEADINGS, columns)
        return cls(ratings, raters, notes, tuple(dict.fromkeys(usual_groups + named_groups)), scale)

    @property
    def used(self) -> set[str]:
        return {*self.ratings, *self.raters.values(), *self.notes.values(), *self.groups}

    @cached_property
    def _has_several_raters(self) -> bool:
        return len({number for _, number in self.ratings.values() if number}) > 1

    def read_marks(self, row: Row, usual_rater: str = "") -> list[Marks]:
        """`usual_rater` stands in where the row names nobody."""
        by_rater: dict[str, Marks] = {}
        for column, (score, number) in self.ratings.items():
            if (value := self._rating(row, column)) is None:
                continue
            rater = named = row.text(self.raters.get(number, "")) if number else ""
            if not rater:
                rater = named = row.text("rater") or usual_rater
                if number and (self._has_several_raters or not named):
                    rater = f"{named or 'rater'} {number}"
            note = row.text(self.notes.get(number) or self.notes.get("", ""))
            marks = by_rater.setdefault(rater, Marks(" ".join(rater.split()), {}, note, bool(number) and not named))
            if marks.values.setdefault(score, value) != value:
                raise InputError(f"{rater} gives two {score} ratings")
        return list(by_rater.values())

    def read_groups(self, row: Row) -> dict[str, str]:
        return {re.sub("^groups?_", "", column): row.text(column) for column in self.groups if row.text(column)}

    def _rating(self, row: Row, column: str) -> float | None:
        text, scale = row.text(column), self.scale
        if scale and (point := scale.point_named(text)):
            return point
        if text[:2].upper() in POINT_NAMES[CEFR]:
            advice = f"give one of {', '.join(scale.point_names)}" if scale and scale.name else "choose the scale cefr"
            raise InputError(f"{column} is {text[:40]!r}; for CEFR levels, {advice}")
        value = row.number(column)
        if scale and value is not None and not scale.low <= value <= scale.high:
            raise InputError(f"{column} is {value:g}, outside the scale of {scale}")
        return value


def _looks_exported(table: Table) -> bool:
    return (
        {"model", "status"} <= set(table.columns)
        or not _ONLY_IN_EXPORTS.isdisjoint(table.columns)
        or ("status" in table.columns and {row.text("status") for row in table.rows} <= {*_STATUSES, ""})
    )


def _delivery_columns(headings: Sequence[str], columns: Sequence[str], table_name: str) -> dict[str, str]:
    present = [heading for heading in headings if _numbered([heading], columns)]
    if len(present) > 1:
        raise InputError(f"{table_name} has both {present[0]} and {present[1]}: rename the one that is not the rating")
    return _numbered(present, columns)


def _numbered(headings: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """The columns under any of these headings, by number: `band_2` under "2", and `band` under ""."""
    matches = (re.fullmatch(rf"{heading}(?:_?(\d+))?", column) for heading in reversed(headings) for column in columns)
    return {match[1] or "": match[0] for match in matches if match}
