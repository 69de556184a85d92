"""The cues of each labelled clip, for a classifier to learn from."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from prosody_core.batch import Failure, map_in_workers
from prosody_core.errors import UnscorableError
from prosody_core.pipeline import analyse
from prosody_core.ratings.clips import Clip
from prosody_core.states.classifier import Cues
from prosody_core.states.cues import cues_of_span
from prosody_core.states.utterances import split_utterances

END_TOLERANCE_SECONDS = 0.5


@dataclass(frozen=True)
class Example:
    clip: Clip
    cues: Cues


def gather_examples(
    clips: Sequence[Clip], *, jobs: int | None = None, on_progress: Callable[[int, int], None] | None = None
) -> tuple[list[Example], list[str]]:
    """The examples in the order of `clips`, and why any were left out. Each file is analysed once."""
    by_file = defaultdict(list)
    for clip in clips:
        by_file[clip.path].append(clip)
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
    try:
        fresh = analyse(clips[0].path)
    except UnscorableError as error:
        return [str(error)] * len(clips)
    utterances = split_utterances(fresh.analysis)
    return [
        f"it ends after the recording's {fresh.recording.duration:.1f} s; times are in seconds"
        if clip.span and clip.span[1] > fresh.recording.duration + END_TOLERANCE_SECONDS
        else cues_of_span(utterances, fresh, clip.span, text=clip.text, role=clip.role) or "no speech was found"
        for clip in clips
    ]
