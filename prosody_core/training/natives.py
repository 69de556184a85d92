"""Native speakers reading aloud: LibriSpeech clips, as a folder with `labels.csv`."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

from prosody_core.ratings.tables import read_table


@dataclass(frozen=True)
class NativeClip:
    path: Path
    speaker: str
    text: str
    """Without punctuation; empty where the corpus gives none."""


def is_held_out(speaker: str) -> bool:
    """About a quarter of the readers. Nothing that ships is fitted on them."""
    return int(speaker) % 4 == 2


def read_natives(folder: Path, split: Literal["train", "test"]) -> list[NativeClip]:
    """Each reader's clips are together, in the order in which they were read."""
    rows = read_table(folder / "labels.csv", required=["file", "speaker"]).rows
    clips = [NativeClip(folder / row.required("file"), row.required("speaker"), row.text("text")) for row in rows]
    return [clip for clip in clips if is_held_out(clip.speaker) == (split == "test")]


def few_per_reader(clips: Iterable[NativeClip], *, most: int = 8) -> list[NativeClip]:
    """Each reader's first clips, so that the few who read for minutes do not outweigh the many who read once."""
    return [clip for _, own in groupby(clips, lambda clip: clip.speaker) for clip in islice(own, most)]
