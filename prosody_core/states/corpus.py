"""Reads a CSV of labelled files or time spans, and gathers each row's cues."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from prosody_core.batch import Failure, map_in_workers
from prosody_core.errors import InputError, UnscorableError
from prosody_core.pipeline import analyse
from prosody_core.ratings.columns import SPEAKER_ALIASES
from prosody_core.ratings.tables import Row, column_name, identity, read_table
from prosody_core.states.classifier import Cues

MAX_CLIPS = 20_000
MAX_LABELS = 50
END_TOLERANCE_SECONDS = 0.5
GROUPS = ("speaker", "dialogue")

_ALIASES = {
    **dict.fromkeys(("path", "audio", "filename", "file_name", "recording"), "file"),
    **dict.fromkeys((*SPEAKER_ALIASES, "speaker_name", "participant"), "speaker"),
    **dict.fromkeys(("dialog", "dialogue_id", "dialog_id", "conversation"), "dialogue"),
    **dict.fromkeys(("start_time", "start_s", "begin", "onset"), "start"),
    **dict.fromkeys(("end_time", "end_s", "stop", "offset"), "end"),
    "transcript": "text",
    "labels": "label",
}
_BETWEEN_LABELS = re.compile(r"[;|]|,(?!\d)")


@dataclass(frozen=True)
class Clip:
    line: int
    file: Path
    targets: dict[str, float]
    """1 for each of its labels, or its ratings."""
    span: tuple[float, float] | None = None
    speaker: str = ""
    dialogue: str = ""
    role: str = ""
    text: str = ""


@dataclass(frozen=True)
class Example:
    clip: Clip
    cues: Cues


def read_clips(path: Path, *, label: str = "label", ratings: Sequence[str] = ()) -> tuple[list[Clip], int]:
    """The labelled rows, each dialogue's in turn order, and the number of rows that have no label."""
    wanted = [column_name(name) for name in ratings or [label]]
    aliases = {alias: column for alias, column in _ALIASES.items() if alias not in wanted}
    table = read_table(path, required=["file", *wanted], aliases=aliases)

    def parse(row: Row) -> Clip | None:
        targets = _ratings(row, wanted) if ratings else _labels(row.text(wanted[0]))
        if not targets:
            return None
        file = path.parent / row.required("file").replace("\\", "/")
        if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on an over-long name
            raise InputError(f"there is no file {file}")
        speaker, dialogue = (identity(row.required(name)) if name in filled else "" for name in GROUPS)
        return Clip(row.line, file, targets, _span(row), speaker, dialogue, row.text("role"), row.text("text"))

    filled = {name for name in GROUPS if any(row.text(name) for row in table.rows)}
    clips = [clip for clip in table.parse(parse) if clip]
    if len(clips) > MAX_CLIPS:
        raise InputError(f"{table.name} has more than {MAX_CLIPS:,} labelled rows; train on a sample of them")
    if len({name for clip in clips for name in clip.targets}) > MAX_LABELS:
        raise InputError(f"{table.name} has more than {MAX_LABELS} labels; if they are numbers, use --ratings")
    return _in_turn_order(clips), len(table.rows) - len(clips)


def gather_examples(
    clips: Sequence[Clip], *, jobs: int | None = None, on_progress: Callable[[int, int], None] | None = None
) -> tuple[list[Example], list[str]]:
    """The examples in the order of `clips`, and why any were left out. Each file is analysed once."""
    by_file = defaultdict(list)
    for clip in clips:
        by_file[clip.file].append(clip)
    found: dict[int, Cues | str] = {}
    results = map_in_workers(_cues_of_file, by_file.values(), jobs=jobs)
    for done, (group, result) in enumerate(zip(by_file.values(), results, strict=True), start=1):
        if on_progress:
            on_progress(done, len(by_file))
        outcomes = [result.message] * len(group) if isinstance(result, Failure) else result
        found.update(zip((clip.line for clip in group), outcomes, strict=True))
    examples = [Example(clip, cues) for clip in clips if isinstance(cues := found[clip.line], Cues)]
    return examples, [f"line {line}: {why}" for line, why in sorted(found.items()) if isinstance(why, str)]


def _cues_of_file(clips: list[Clip]) -> list[Cues | str]:
    from prosody_core.states.cues import cues_of_span
    from prosody_core.states.utterances import split_utterances

    try:
        fresh = analyse(clips[0].file)
    except UnscorableError as error:
        return [str(error)] * len(clips)
    utterances = split_utterances(fresh.analysis)
    return [
        f"it ends after the recording's {fresh.recording.duration:.1f} s; times are in seconds"
        if clip.span and clip.span[1] > fresh.recording.duration + END_TOLERANCE_SECONDS
        else cues_of_span(utterances, fresh, clip.span, text=clip.text, role=clip.role) or "no speech was found"
        for clip in clips
    ]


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
        if len({turn.file for turn in turns}) == 1:
            turns.sort(key=lambda turn: turn.span or (0, 0))
    return [turn for turns in dialogues.values() for turn in turns]
