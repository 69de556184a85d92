"""Which columns of a table hold ratings and groups. Imports into the service and rated folders share these rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from prosody_core.errors import InputError
from prosody_core.model.scores import SUBSCORES
from prosody_core.ratings.rated import SCORES, RatingScale
from prosody_core.ratings.tables import Row, Table, column_name

RATER_ALIASES = dict.fromkeys(("rater_id", "rater_name", "reviewer", "examiner", "marker", "judge"), "rater")
SPEAKER_ALIASES = (
    *("test_taker", "test_taker_id", "speaker", "speaker_id", "candidate", "candidate_id", "student"),
    *("speaker_name", "participant"),
)

_SUBSCORES = tuple(dict.fromkeys((*SUBSCORES, "pronunciation")))
_HEADINGS = {"delivery": ("delivery", "prosodic", "prosody", "score", "rating", "band", "sc")} | {
    score: (score,) for score in _SUBSCORES
}
_GROUPS = frozenset(
    {"group", "gender", "sex", "age", "l1", "first_language", "native_language", "accent", "country", "region"}
)


@dataclass(frozen=True)
class RatingColumns:
    ratings: dict[str, tuple[str, str]]
    """For each column, the score it rates and, if it is one of a numbered set, its rater."""
    groups: tuple[str, ...]
    scale: RatingScale | None

    @classmethod
    def find(
        cls, table: Table, *, scale: RatingScale | None, delivery: str | None = None, groups: Sequence[str] = ()
    ) -> "RatingColumns":
        """`delivery` and `groups` name columns whose headings are not among the usual ones."""
        named_groups = [column_name(name) for name in groups]
        chosen = column_name(delivery) if delivery else None
        for name in (*named_groups, chosen):
            if name is not None and name not in table.columns:
                raise InputError(f"{table.name} has no column called {name}; it has {', '.join(table.columns)}")
        # In a table exported from the service, the columns named after the scores are the machine's.
        exported = {"model", "status"} <= set(table.columns)
        candidates = [column for column in table.columns if not (exported and column in SCORES)]
        ratings: dict[str, tuple[str, str]] = {}
        for score in _SUBSCORES if chosen else ("delivery", *_SUBSCORES):
            ratings |= _columns_of(score, candidates, table.name)
        # This is speechocean762's layout. In other rubrics `accuracy` is grammar.
        if {"accuracy", "prosodic"} <= set(candidates) and "pronunciation" not in candidates:
            ratings["accuracy"] = ("pronunciation", "")
        if chosen:
            ratings[chosen] = ("delivery", "")
        usual_groups = [name for name in table.columns if name in _GROUPS or name.startswith(("group_", "groups_"))]
        return cls(ratings, tuple(dict.fromkeys(usual_groups + named_groups)), scale)

    def read_ratings(self, row: Row) -> list[tuple[str, str, float]]:
        """Score, rater and value for each filled cell. The rater is empty if the table names none."""
        found = []
        for column, (score, rater) in self.ratings.items():
            value = row.number(column)
            if value is None:
                continue
            if self.scale and not self.scale.low <= value <= self.scale.high:
                raise InputError(f"{column} is {value:g}, outside the scale of {self.scale}")
            found.append((score, rater or row.text("rater"), value))
        return found

    def read_groups(self, row: Row) -> dict[str, str]:
        return {re.sub("^groups?_", "", column): row.text(column) for column in self.groups if row.text(column)}


def _columns_of(score: str, columns: Sequence[str], table_name: str) -> dict[str, tuple[str, str]]:
    """The columns under one of the score's usual headings, alone (`band`) or numbered (`band_1`, `band_2`)."""
    found = {heading: _headed(heading, score, columns) for heading in _HEADINGS[score]}
    present = [heading for heading in found if found[heading]]
    if len(present) > 1:
        raise InputError(f"{table_name} has both {present[0]} and {present[1]}: rename the one that is not the rating")
    if present:
        return found[present[0]]
    # With nothing else to go by, `rater 1` and `rater 2` hold ratings and not names.
    raters = _headed("rater", score, [column for column in columns if column != "rater"])
    return raters if score == "delivery" else {}


def _headed(heading: str, score: str, columns: Sequence[str]) -> dict[str, tuple[str, str]]:
    matches = (re.fullmatch(rf"{heading}(?:_?(\d+))?", column) for column in columns)
    return {match[0]: (score, f"rater {match[1]}" if match[1] else "") for match in matches if match}
