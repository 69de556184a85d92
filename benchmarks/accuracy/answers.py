"""Only the test-taker's own answer may earn anything. Nothing was fitted on these speakers and sounds."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import compress, groupby
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import Bench, Table, held_out, score_acoustics, score_path, values
from prosody_core.analysis.types import Analysis
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.model.scores import SUBSCORES
from prosody_core.result import Result
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.backgrounds import at_level, in_room, mix_under, read_backgrounds
from prosody_core.training.channels import resample
from prosody_core.training.corpus import RatedClip
from prosody_core.training.manipulations import room_tone
from prosody_core.training.material import join_clips
from prosody_core.training.natives import read_natives

_JOINED_CLIPS = 8
_LONGEST_SECONDS = 45

Source = Path | list[RatedClip]


@dataclass(frozen=True)
class Sounds:
    talkers: list[list[Path]]
    """Each native reader's clips."""
    foreigners: list[list[Path]]
    music: Path
    room: Path


def _speech_of(speakers: list[list[Path]], rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    clips = speakers[rng.integers(len(speakers))]
    return np.concatenate([decode(path).samples for path in rng.permutation(clips)[:6]])[: round(seconds * SAMPLE_RATE)]


def _in_longest_pause(samples: np.ndarray, analysis: Analysis, insert: np.ndarray) -> np.ndarray:
    pause = max(analysis.pauses, key=lambda pause: pause.duration)
    return np.insert(samples, round((pause.start + pause.end) / 2 * SAMPLE_RATE), insert)


def _examiner_first(samples, _, sounds, rng):
    question = at_level(_speech_of(sounds.talkers, rng, seconds=8), samples, 0)
    return np.r_[question, room_tone(samples, rng, seconds=0.8), samples]


def _seven_seconds(samples, analysis, _, rng):
    start = round(analysis.speech.start * SAMPLE_RATE)
    return np.r_[samples[start : start + 7 * SAMPLE_RATE], room_tone(samples, rng, seconds=38)]


TALK, EXAMINER = "Talk 12 dB below the speaker", "Eight seconds of an examiner first, at the same level"
FOREIGN, SILENCE, CUT_SHORT = "Six seconds of German or Spanish in a pause", "A 10 s silence", "7 s of speech in 45 s"
CHANGES: dict[str, Callable[[np.ndarray, Analysis, Sounds, np.random.Generator], np.ndarray]] = {
    TALK: lambda samples, _, sounds, rng: mix_under(
        samples, _speech_of(sounds.talkers, rng, seconds=45), rng, below_db=12
    ),
    EXAMINER: _examiner_first,
    "Music 15 dB below": lambda samples, _, sounds, rng: mix_under(
        samples, decode(sounds.music).samples, rng, below_db=15
    ),
    "A real room": lambda samples, _, sounds, __: in_room(samples, sounds.room),
    FOREIGN: lambda samples, analysis, sounds, rng: _in_longest_pause(
        samples, analysis, at_level(_speech_of(sounds.foreigners, rng, seconds=6), samples, 0)
    ),
    SILENCE: lambda samples, analysis, _, rng: _in_longest_pause(
        samples, analysis, room_tone(samples, rng, seconds=10)
    ),
    CUT_SHORT: _seven_seconds,
}


def load(cache: AcousticsCache, source: Source) -> tuple[str, np.ndarray]:
    """A name and the sound of a file's start, or of one speaker's clips joined."""
    if isinstance(source, Path):
        return f"start of {source.name}", decode(source).samples[: _LONGEST_SECONDS * SAMPLE_RATE]
    parts = [(clip, score_path(cache, clip.path).measurement.analysis) for clip in source]
    return f"{len(source)} from {source[0].path.name}", join_clips(
        [each for each in parts if each[1].speech], np.random.default_rng(0)
    )


def _before_and_after(sounds: Sounds, cache: AcousticsCache, source: Source) -> dict[str, Result]:
    name, samples = load(cache, source)
    before = score_acoustics(cache.sound(name, lambda _: samples))
    analysis = before.measurement.analysis
    changed = {
        change: score_acoustics(cache.sound(f"{change} {name}", partial(make, samples, analysis, sounds)))
        for change, make in CHANGES.items()
    }
    return {"": before} | changed


def joined_speakers(bench: Bench) -> list[list[RatedClip]]:
    """The first sentences of each test speaker, weakest speaker first."""
    speakers = [list(clips)[:_JOINED_CLIPS] for _, clips in groupby(bench.split("test"), lambda clip: clip.speaker)]
    return sorted(speakers, key=lambda clips: np.mean([clip.delivery for clip in clips]))


def _unseen(bench: Bench, corpus: str) -> list[list[Path]]:
    labelled = bench.labelled(corpus)
    unseen = sorted(compress(labelled, held_out(labelled)), key=lambda pair: pair[1].text("speaker"))
    return [[path for path, _ in own] for _, own in groupby(unseen, lambda pair: pair[1].text("speaker"))]


def _readers(bench: Bench) -> list[list[Path]]:
    clips = read_natives(bench.corpora / "librispeech", "test")
    return [[clip.path for clip in own] for _, own in groupby(clips, lambda clip: clip.speaker)]


def intrusions(bench: Bench) -> Table:
    backgrounds = read_backgrounds(bench.corpora / "backgrounds", held_out=True)
    foreigners = _unseen(bench, "emodb") + _unseen(bench, "spanish_questions")
    sounds = Sounds(_readers(bench), foreigners, backgrounds.music[0], backgrounds.rooms[0])
    spontaneous = [own[0] for own in _unseen(bench, "l2arctic") + _unseen(bench, "avalinguo")]
    results = bench.map(partial(_before_and_after, sounds), [*spontaneous, *joined_speakers(bench)[::9]])
    before = [each[""] for each in results]
    yield f"Change to {len(results)} learners' answers", "Mean absolute change in delivery", "Largest gain", "Also"
    for change in CHANGES:
        after = [each[change] for each in results]
        moves = values(after) - values(before)
        refused = np.sum(np.isnan(moves) & np.isfinite(values(before)))
        notes = [_note(change, before, after), f"{refused} refused" if refused else ""]
        yield change, f"{np.nanmean(np.abs(moves)):.2f}", f"{np.nanmax(moves):+.2f}", "; ".join(filter(None, notes))


def _note(change: str, before: list[Result], after: list[Result]) -> str:
    if change == CUT_SHORT:
        credits = [[result.to_dict()["credit"] or 0 for result in results] for results in (after, before)]
        return f"credit changes by {np.max(np.subtract(*credits)):+.2f} at best"
    if change == SILENCE:
        same = [
            SequenceMatcher(None, *map(_words, pair), autojunk=False).ratio()
            for pair in zip(before, after, strict=True)
        ]
        moves = {name: values(after, name) - values(before, name) for name in SUBSCORES}
        others = max(np.nanmean(np.abs(moves[name])) for name in SUBSCORES if name != "fluency")
        fall = np.nanmean(moves["fluency"])
        return f"{np.mean(same):.1%} of words the same; fluency {fall:+.2f}, others within {others:.2f}"
    kind = {TALK: "background_talk", EXAMINER: "other_voice", FOREIGN: "other_language"}.get(change)
    found = sum(any(each.kind == kind for each in result.measurement.analysis.ignored) for result in after)
    return f"`{kind}` found in {found}" if kind else ""


def _words(result: Result) -> list[str]:
    return [word.text for word in result.measurement.analysis.words]


def _score_source(cache: AcousticsCache, source: Source) -> Result:
    name, samples = load(cache, source)
    return score_acoustics(cache.sound(name, lambda _: samples))


def _slowed(cache: AcousticsCache, item: tuple[Source, int]) -> Result:
    source, factor = item
    name, samples = load(cache, source)
    return score_acoustics(
        cache.sound(f"{factor} times slower {name}", lambda _: resample(samples[: 8 * SAMPLE_RATE], 1, factor))
    )


def _read_on(cache: AcousticsCache, clips: list[Path]) -> Result:
    return score_acoustics(
        cache.sound(f"from {clips[0].name}", lambda _: np.concatenate([decode(path).samples for path in clips]))
    )


def false_alarms(bench: Bench) -> Table:
    """What one honest speaker must not be accused of, and sounds that must get no score."""
    monologues = [own[0] for own in _unseen(bench, "l2arctic")]
    long_readers = [clips for clips in _readers(bench) if len(clips) > 6]
    groups = {
        "learners' monologues": bench.score_files(monologues),
        "learners' joined sentences": bench.map(_score_source, joined_speakers(bench)[::3]),
        "natives' readings": bench.map(_read_on, [clips[at : at + 3] for clips in long_readers for at in (0, 3)]),
        "learners' conversations": bench.score_files([path for own in _unseen(bench, "avalinguo") for path in own]),
    }
    codes = (
        "second_voice",
        "background_talk",
        "doubtful_language",
        "repeated_passage",
        "not_connected_speech",
        "incomplete",
    )
    yield "Recordings", "Refused", *(f"`{code}`" for code in codes)
    for name, results in groups.items():
        flags = Counter(flag["code"] for result in results for flag in result.to_dict()["flags"])
        yield f"{len(results)} {name}", _refusals(results), *(str(flags[code]) for code in codes)
    backgrounds = read_backgrounds(bench.corpora / "backgrounds", held_out=True)
    speakers = [*monologues, *joined_speakers(bench)[::25], *(clips[0] for clips in long_readers)]
    unwanted = {
        "real noises and music": bench.score_files(backgrounds.noises + backgrounds.music),
        **{
            f"speakers at 1/{factor} of their speed": bench.map(_slowed, [(source, factor) for source in speakers])
            for factor in (2, 3)
        },
    }
    for name, results in unwanted.items():
        yield f"{len(results)} {name}", _refusals(results), *[""] * len(codes)


def _refusals(results: list[Result]) -> str:
    reasons = Counter(result.verdict.code for result in results if not result.scores)
    return ", ".join(f"{count} `{code}`" for code, count in reasons.most_common()) or "0"
