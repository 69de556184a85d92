"""Passages and transcripts that differ from what was said, and wording that is not connected speech."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.accuracy.answers import joined_speakers, load
from benchmarks.accuracy.bench import Bench, Table, score_acoustics
from prosody_core.analysis.screening.connected_speech import is_disconnected
from prosody_core.analysis.words.following import words_of
from prosody_core.result import Result
from prosody_core.task import Task
from prosody_core.text.transcript import Token
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import RatedClip
from prosody_core.training.material import GOOD_RATING
from prosody_core.training.misreadings import change_text

_CHANGED_SHARE = 0.12


def _written(tokens) -> str:
    return " ".join(token.text + token.punctuation for token in tokens)


def _passage(clips: list[RatedClip]) -> tuple[Token, ...]:
    return words_of(". ".join(clip.text for clip in clips))


def _read(
    vocabulary: list[Token], cache: AcousticsCache, item: tuple[list[RatedClip], list[RatedClip]]
) -> dict[str, float]:
    clips, others = item
    name, samples = load(cache, clips)
    acoustics, text, rng = (
        cache.sound(name, lambda _: samples),
        _passage(clips),
        np.random.default_rng(int(clips[0].speaker)),
    )

    def against(tokens) -> Result:
        return score_acoustics(acoustics, task=Task(passage=_written(tokens)))

    def delivery(tokens) -> float:
        return (score_acoustics(acoustics, _written(tokens)).scores or {}).get("delivery", np.nan)

    changed = change_text(text, vocabulary, rng, share=_CHANGED_SHARE)
    unsaid = Counter(changed.tokens[place].text for place in changed.omitted | changed.substituted)
    reported = Counter(miscue.expected for miscue in against(changed.tokens).measurement.analysis.miscues)
    miswritten = change_text(text, vocabulary, rng, share=_CHANGED_SHARE).tokens
    longer = (*_passage(clips[:3]), *_passage(others[:2]), *_passage(clips[3:]), *_passage(others[2:5]))
    with_removals = [token for token in text if rng.random() >= _CHANGED_SHARE]
    true, plain = against(text), delivery(())
    return {
        "words": len(text),
        "false": len(true.measurement.analysis.miscues),
        "changed": unsaid.total(),
        "found": (unsaid & reported).total(),
        "extra": len(text) - len(with_removals),
        "insertions": sum(miscue.kind == "insertion" for miscue in against(with_removals).measurement.analysis.miscues),
        "error": abs(against(longer).measurement.analysis.completeness - len(text) / len(longer)),
        "scored": true.scores is not None,
        "refused": against(_passage(others)).scores is None,
        "wrong gain": delivery(miswritten) - max(plain, delivery(text)),
        "echo gain": delivery(words_of(score_acoustics(acoustics).measurement.analysis.transcript)) - plain,
        "half loss": min(plain, delivery(text)) - delivery(text[: len(text) // 2]),
    }


def passages(bench: Bench) -> Table:
    """Each speaker's joined sentences are set against their true text, and against changed ones."""
    speakers = joined_speakers(bench)[::3]
    vocabulary = [token for clip in bench.split("train") for token in words_of(clip.text)]
    rows = bench.map(partial(_read, vocabulary), list(zip(speakers, speakers[1:] + speakers[:1], strict=True)))
    figures = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    good = np.array([np.mean([clip.pronunciation for clip in clips]) >= GOOD_RATING for clips in speakers])
    measures = {
        "Omitted and substituted words found": lambda of: f"{of['found'].sum() / of['changed'].sum():.1%}",
        "Insertions reported, per word inserted": lambda of: f"{of['insertions'].sum() / of['extra'].sum():.2f}",
        "Miscues in a true reading, per word": lambda of: f"{of['false'].sum() / of['words'].sum():.1%}",
        "Error in `completeness` when lines are skipped: mean; largest": lambda of: (
            f"{of['error'].mean():.3f}; {of['error'].max():.3f}"
        ),
        "True passage scored": lambda of: f"{of['scored'].mean():.0%}",
        "Another passage refused": lambda of: f"{of['refused'].mean():.0%}",
        "Largest gain in delivery from a transcript with wrong words": lambda of: f"{np.nanmax(of['wrong gain']):+.2f}",
        "Largest gain from the recogniser's own words as the transcript": lambda of: (
            f"{np.nanmax(of['echo gain']):+.2f}"
        ),
        "Largest loss from half a transcript": lambda of: f"{np.nanmax(of['half loss']):+.2f}",
    }
    yield "Measure", f"{good.sum()} good readers", f"{(~good).sum()} weaker readers"
    for name, measure in measures.items():
        yield name, *(measure({key: column[group] for key, column in figures.items()}) for group in (good, ~good))


def wording(bench: Bench) -> Table:
    """Real answers' analyses with their words replaced, so this does not test the recogniser."""
    paths = [path for corpus in ("l2arctic", "avalinguo") for path, _ in bench.labelled(corpus)]
    analyses = [result.measurement.analysis for result in bench.score_files(paths)]
    vocabulary = sorted({token.text for clip in bench.split("test") for token in words_of(clip.text)})
    syllables = [
        start + vowel + end
        for start in ("bl", "sn", "gr", "z", "fl")
        for vowel in "aiou"
        for end in ("mp", "dge", "rl")
    ]
    rng = np.random.default_rng(0)
    changes = {
        "As they are": lambda texts: texts,
        "Shuffled": rng.permutation,
        "Random words": lambda texts: rng.choice(vocabulary, len(texts)),
        "Digits": lambda texts: rng.choice(["zero", "one", "two", "three", "four", "five", "six", "seven"], len(texts)),
        "Every third word invented": lambda texts: [
            text if at % 3 else "".join(rng.choice(syllables, 2)) for at, text in enumerate(texts)
        ],
    }
    yield f"The words of {len(analyses)} learners' answers", "Flagged `not_connected_speech`"
    for name, change in changes.items():
        flagged = 0
        for analysis in analyses:
            texts = change([word.text for word in analysis.words])
            words = tuple(replace(word, text=str(text)) for word, text in zip(analysis.words, texts, strict=True))
            flagged += is_disconnected(replace(analysis, words=words))
        yield name, str(flagged)
