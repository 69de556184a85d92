"""A table with a row for each recording, or for each stretch of one. Every kind of corpus is read through it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prosody_core.errors import InputError
from prosody_core.ratings.columns import RATER_ALIASES, SPEAKER_ALIASES
from prosody_core.ratings.rated import Rated
from prosody_core.ratings.tables import Row, Table, read_table

LABELS = "labels"
RATINGS = "ratings"
"""The names, without their suffix, of a folder's main table and of the one with each rater's ratings."""

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_ALIASES = {
    **dict.fromkeys(("path", "filename", "file_name", "audio", "recording"), "file"),
    **dict.fromkeys(SPEAKER_ALIASES, "speaker"),
    **dict.fromkeys(("dialog", "dialogue_id", "dialog_id", "conversation"), "dialogue"),
    **dict.fromkeys(("start_time", "start_s", "begin", "onset"), "start"),
    **dict.fromkeys(("end_time", "end_s", "stop", "offset"), "end"),
    **RATER_ALIASES,
    "transcript": "text",
    "labels": "label",
}


@dataclass(frozen=True)
class Clip:
    path: Path
    rated: Rated = field(hash=False)
    """Who speaks, their groups, and any ratings of their delivery."""
    text: str = ""
    line: int = 0
    """Where its row starts in the table."""
    labels: dict[str, float] = field(default_factory=dict, hash=False)
    """What a classifier should learn: 1 for each of its labels, or its graded ratings."""
    span: tuple[float, float] | None = None
    """Start and end in seconds, if it is not the whole recording."""
    dialogue: str = ""
    role: str = ""

    @property
    def speaker(self) -> str:
        return self.rated.speaker


def tables_in(folder: Path) -> dict[str, Path]:
    """By name in lower case, without the suffix. Hidden files and spreadsheets' lock files are left out."""
    found = (path for path in folder.glob("[!.~]*") if path.suffix.lower() in _TABLE_SUFFIXES)
    # Of two with one name, such as a workbook and its CSV export, the CSV is read.
    return {path.stem.lower(): path for path in sorted(found, reverse=True)}


def find_table(source: Path) -> Path:
    """`source` itself, or the main table in that folder."""
    if not source.is_dir():
        return source
    tables = tables_in(source)
    if LABELS in tables:
        return tables[LABELS]
    candidates = [path for name, path in tables.items() if name != RATINGS] or list(tables.values())
    if len(candidates) != 1:
        raise InputError(f"{source} has {len(tables) or 'no'} tables and no {LABELS}.csv; give the path of the table")
    return candidates[0]


def read_clip_table(path: Path, *, required: Sequence[str] = ()) -> Table:
    """A column that is asked for by its own heading is never taken for another."""
    aliases = {alias: column for alias, column in _ALIASES.items() if alias not in required}
    return read_table(path, required=["file", *required], aliases=aliases)


def recording_of(row: Row, table: Path) -> Path:
    """The file that a row names, relative to its table. Raises `InputError` if there is none."""
    path = table.parent / row.required("file").replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on an over-long name
        raise InputError(f"there is no file {row.text('file')!r} beside the table")
    return path
