"""What is not an answer gets no score, and an accent is never refused."""

from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import Bench, Table, held_out, score_acoustics, score_path
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.result import Result
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.non_speech import SOUNDS, non_speech


def _synthetic(cache: AcousticsCache, item: tuple[str, int]) -> Result:
    return score_acoustics(cache.sound(f"check {item}", lambda rng: non_speech(item[0], rng, seconds=15)))


def _looped(cache: AcousticsCache, path: Path) -> Result:
    start = round(score_path(cache, path).measurement.analysis.speech.start * SAMPLE_RATE)

    def loop(rng: np.random.Generator) -> np.ndarray:
        return np.tile(decode(path).samples[start : start + round(rng.uniform(0.3, 1) * SAMPLE_RATE)], 20)

    return score_acoustics(cache.sound(f"looped {path.name}", loop))


def _joined(cache: AcousticsCache, paths: list[Path]) -> Result:
    return score_acoustics(
        cache.sound(
            f"joined {[path.name for path in paths]}", lambda _: np.hstack([decode(path).samples for path in paths])
        )
    )


def refusals(bench: Bench) -> Table:
    test = [clip.path for clip in bench.split("test")]
    groups = {f"Synthetic {kind}": bench.map(_synthetic, [(kind, seed) for seed in range(10)]) for kind in SOUNDS}
    groups["A fragment of under a second, looped"] = bench.map(_looped, test[::125])
    for language, corpus in {"German": "emodb", "Spanish": "spanish_questions"}.items():
        labelled = bench.labelled(corpus)
        unseen = list(compress(labelled, held_out(labelled)))
        paths = [path for path, _ in sorted(unseen, key=lambda pair: pair[1].text("speaker"))]
        groups[f"{language}, single sentences"] = bench.score_files(paths[::2])
        groups[f"{language}, ten sentences joined"] = bench.map(
            _joined, [paths[at : at + 10] for at in range(0, len(paths) - 9, 20)]
        )
    groups["Mandarin-accented English (test)"] = bench.score_files(test)
    groups["Spanish-accented English (avalinguo)"] = bench.score_files(
        [path for path, _ in bench.labelled("avalinguo")]
    )
    yield "Recordings", "Refused", "Reasons"
    for name, results in groups.items():
        reasons = Counter(result.verdict.code for result in results if not result.scores)
        listed = ", ".join(f"{count} `{code}`" for code, count in reasons.most_common())
        yield name, f"{reasons.total()} of {len(results)}", listed
