"""A folder of recordings with a CSV of their ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from prosody_core.errors import InputError
from prosody_core.ratings.clips import RATINGS, Clip, find_table, read_clip_table, recording_of, tables_in
from prosody_core.ratings.columns import RatingColumns
from prosody_core.ratings.rated import Rated, RatingScale
from prosody_core.ratings.tables import Row, Table, column_name, identity

EVERY_SPLIT = "all"


@dataclass(frozen=True)
class Corpus:
    description: str
    clips: tuple[Clip, ...]
    names_speakers: bool
    """False if the table has no speaker column, so that each clip stands as its own speaker."""

    @property
    def ratings(self) -> set[float]:
        """Every value that a rater gave."""
        people = [clip.rated for clip in self.clips]
        given = {value for rated in people for by_rater in rated.ratings.values() for value in by_rater.values()}
        return given | {value for rated in people for value in rated.resolved.values()}


def read_corpus(
    source: Path,
    *,
    split: str | None = None,
    usual_split: str = EVERY_SPLIT,
    scale: RatingScale | None = None,
    delivery: str | None = None,
    groups: Sequence[str] = (),
    needs_text: bool = False,
) -> Corpus:
    """Read a CSV, or the one in a folder; a `ratings.csv` beside it adds each rater's ratings.

    With no `split`, the rows of `usual_split` are read if there are any, and otherwise all.
    Clips that nobody rated are left out. Raises `InputError`.
    """
    path = find_table(source)
    table, split = _select(read_clip_table(path, required=["text"] if needs_text else []), split, usual_split)
    columns = RatingColumns.find(table, scale=scale, delivery=delivery, groups=groups)
    names_speakers = "speaker" in table.columns
    clips: dict[Path, Clip] = {}

    def add_clip(row: Row) -> None:
        audio = recording_of(row, path)
        speaker = identity(row.required("speaker")) if names_speakers else str(audio)
        clip = clips.setdefault(audio, Clip(audio, Rated(speaker), row.text("text"), row.line))
        if clip.speaker != speaker:
            raise InputError("an earlier row gives this file another speaker")
        clip.rated.groups.update(columns.read_groups(row))
        _add_ratings(clip.rated, columns, row)

    table.parse(add_clip)
    if path.stem.lower() != RATINGS and (by_rater := tables_in(path.parent).get(RATINGS)):
        _add_raters(by_rater, clips, scale, delivery)
    rated = tuple(clip for clip in clips.values() if clip.rated.ratings or clip.rated.resolved)
    if not rated:
        raise InputError(
            f"{table.name} holds no ratings: head their column delivery, score or fluency, or name it with --rating"
        )
    name = source.resolve().name
    return Corpus(name if split == EVERY_SPLIT else f"{name}, split {split}", rated, names_speakers)


def _select(table: Table, split: str | None, usual_split: str) -> tuple[Table, str]:
    present = {column_name(row.text("split")) for row in table.rows}
    split = column_name(split) if split else usual_split if usual_split in present else EVERY_SPLIT
    if split == EVERY_SPLIT:
        return table, split
    if split not in present:
        known = ", ".join(sorted(present - {""})[:10]) or "none"
        raise InputError(f"{table.name} has no rows in the split {split!r}; its splits are: {known}")
    rows = tuple(row for row in table.rows if column_name(row.text("split")) == split)
    return replace(table, rows=rows), split


def _add_raters(path: Path, clips: dict[Path, Clip], scale: RatingScale | None, delivery: str | None) -> None:
    table = read_clip_table(path)
    try:
        columns = RatingColumns.find(table, scale=scale, delivery=delivery)
    except InputError:
        # The chosen column is in the main table only, so these raters rated something else.
        return

    def add(row: Row) -> None:
        audio = recording_of(row, path)
        if audio in clips:
            _add_ratings(clips[audio].rated, columns, row)

    table.parse(add)


def _add_ratings(rated: Rated, columns: RatingColumns, row: Row) -> None:
    for marks in columns.read_marks(row):
        for score, value in marks.values.items():
            if marks.rater and rated.ratings.setdefault(score, {}).setdefault(identity(marks.rater), value) != value:
                raise InputError(f"{marks.rater} has already given this file another {score} rating")
            if not marks.rater and rated.resolved.setdefault(score, value) != value:
                raise InputError(f"this file already has another {score} rating; say whose each is in a column `rater`")
