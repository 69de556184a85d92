"""Changes to the recording that should leave the score alone."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import Bench, Table, score_acoustics, values
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.result import Result
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.channels import add_noise, telephone
from prosody_core.training.manipulations import room_tone

_PLAYED_FOUR_TIMES = "Played four times over"
CHANGES: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "20 dB quieter, 16-bit": lambda samples, _: np.round(samples * 3276.7) / np.float32(32767),
    "3 s of digital silence at each end": lambda samples, _: np.pad(samples, 3 * SAMPLE_RATE),
    "3 s of room tone at each end": lambda samples, rng: np.r_[
        room_tone(samples, rng, seconds=3), samples, room_tone(samples, rng, seconds=3)
    ],
    "8 kHz mu-law": lambda samples, _: telephone(samples),
    "White noise at 20 dB SNR": lambda samples, rng: add_noise(samples, rng, snr_db=20),
    _PLAYED_FOUR_TIMES: lambda samples, _: np.tile(samples, 4),
}


def _changed(cache: AcousticsCache, item: tuple[str, Path]) -> Result:
    change, path = item
    return score_acoustics(cache.sound(f"{change} {path.name}", lambda rng: CHANGES[change](decode(path).samples, rng)))


def invariance(bench: Bench) -> Table:
    sentences = [clip.path for clip in bench.split("test")[::20]]
    answers = [path for path, _ in bench.labelled("avalinguo")[::4]]
    columns = []
    for paths in (sentences, answers):
        originals = bench.score_files(paths)
        cells = [f"interval {_width(originals):.2f} wide"]
        for change in CHANGES:
            changed = bench.map(_changed, [(change, path) for path in paths])
            moves = values(changed) - values(originals)
            lost = np.sum(np.isnan(moves) & np.isfinite(values(originals)))
            cells.append(
                f"{np.nanmean(np.abs(moves)):.2f} (mean {np.nanmean(moves):+.2f}; interval {_width(changed):.2f})"
                + (f"; {lost} refused" if lost else "")
            )
        columns.append(cells)
    yield "Mean absolute change in delivery", f"{len(sentences)} test sentences", f"{len(answers)} answers of 45 s"
    yield from zip(("Unchanged", *CHANGES), *columns, strict=True)


def _width(results: list[Result]) -> float:
    return float(np.mean([np.ptp(result.verdict.interval) for result in results if result.scores]))
