"""Recordings, or stretches of them, with the labels or graded ratings that a classifier is to learn."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from prosody_core.errors import InputError
from prosody_core.ratings.clips import Clip, find_table, read_clip_table, recording_of
from prosody_core.ratings.rated import Rated
from prosody_core.ratings.tables import Row, column_name, identity

MAX_CLIPS = 20_000
MAX_LABELS = 50

_GROUPS = ("speaker", "dialogue")
_BETWEEN_LABELS = re.compile(r"[;|]|,(?!\d)")


def read_labelled(source: Path, *, label: str = "label", ratings: Sequence[str] = ()) -> tuple[list[Clip], int]:
    """The labelled rows, each dialogue's in turn order, and the number of rows that have no label."""
    path, wanted = find_table(source), [column_name(name) for name in ratings or [label]]
    table = read_clip_table(path, required=wanted)
    filled = {name for name in _GROUPS if any(row.text(name) for row in table.rows)}

    def parse(row: Row) -> Clip | None:
        labels = _ratings(row, wanted) if ratings else _labels(row.text(wanted[0]))
        if not labels:
            return None
        recording = recording_of(row, path)
        speaker, dialogue = (identity(row.required(name)) if name in filled else "" for name in _GROUPS)
        return Clip(
            recording, Rated(speaker), row.text("text"), row.line, labels, _span(row), dialogue, row.text("role")
        )

    clips = [clip for clip in table.parse(parse) if clip]
    if len(clips) > MAX_CLIPS:
        raise InputError(f"{table.name} has more than {MAX_CLIPS:,} labelled rows; train on a sample of them")
    if len({name for clip in clips for name in clip.labels}) > MAX_LABELS:
        raise InputError(f"{table.name} has more than {MAX_LABELS} labels; if they are numbers, use --ratings")
    return _in_turn_order(clips), len(table.rows) - len(clips)


def _labels(cell: str) -> dict[str, float]:
    names = map(identity, _BETWEEN_LABELS.split(cell))
    return {name: 1.0 for name in names if name not in ("", "na", "n/a", "#n/a", "nan")}


def _ratings(row: Row, columns: list[str]) -> dict[str, float]:
    given = {column: value for column in columns if (value := row.number(column)) is not None}
    if given and (missing := [column for column in columns if column not in given]):
        raise InputError(f"{missing[0]} is empty; give every rating or none")
    return given


def _span(row: Row) -> tuple[float, float] | None:
    start, end = row.number("start"), row.number("end")
    if start is None and end is None:
        return None
    if start is None or end is None or not 0 <= start < end:
        raise InputError("start and end must both be given, in seconds, with start first")
    return start, end


def _in_turn_order(clips: list[Clip]) -> list[Clip]:
    """A dialogue within one recording goes by the clock; any other goes by the table."""
    dialogues = defaultdict(list)
    for clip in clips:
        dialogues[clip.dialogue].append(clip)
    for turns in dialogues.values():
        if len({turn.path for turn in turns}) == 1:
            turns.sort(key=lambda turn: turn.span or (0, 0))
    return [turn for turns in dialogues.values() for turn in turns]
