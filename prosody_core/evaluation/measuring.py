"""The features of a rated folder's recordings, with an optional cache on disk."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from prosody_core import codec
from prosody_core.batch import Failure, measure_files
from prosody_core.errors import Notice
from prosody_core.features.types import Features
from prosody_core.ratings.clips import Clip
from prosody_core.versions import ANALYSIS_VERSION, FEATURES_VERSION


class FeatureCache:
    """One file for each recording, named after all that its features depend on."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def entry(self, audio: Path, transcript: str | None) -> Path:
        with audio.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        name = hashlib.sha256(digest + (transcript or "").encode()).hexdigest()
        return self.folder / f"{name}.{ANALYSIS_VERSION}.{FEATURES_VERSION}"

    def read(self, entry: Path) -> Features | Notice | None:
        """None if it is missing or damaged."""
        with suppress(OSError, zlib.error, msgspec.DecodeError):
            features, refusal = codec.from_bytes(entry.read_bytes(), tuple[Features | None, Notice | None])
            return refusal or features
        return None

    def write(self, entry: Path, outcome: Features | Notice) -> None:
        entry.write_bytes(codec.to_bytes((None, outcome) if isinstance(outcome, Notice) else (outcome, None)))


def measure_clips(
    clips: Sequence[Clip],
    *,
    use_text: bool = False,
    cache: Path | None = None,
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Features | Notice]:
    """Each clip's features, or why it has none."""
    transcripts = [(clip.text or None) if use_text else None for clip in clips]
    store = FeatureCache(cache) if cache else None
    entries = [store.entry(clip.path, text) for clip, text in zip(clips, transcripts, strict=True)] if store else []
    known = {index: found for index, entry in enumerate(entries) if store and (found := store.read(entry))}
    missing = [index for index in range(len(clips)) if index not in known]
    measurements = measure_files(
        [clips[index].path for index in missing],
        transcripts=[transcripts[index] for index in missing],
        jobs=jobs,
    )
    for index, measured in zip(missing, measurements, strict=True):
        known[index] = outcome = measured if isinstance(measured, Failure) else measured.features_or_refusal
        if store and not isinstance(outcome, Failure):
            store.write(entries[index], outcome)
        on_progress(len(known), len(clips))
    return [known[index] for index in range(len(clips))]
