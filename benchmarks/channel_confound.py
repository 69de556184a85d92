"""Whether an own model learns the microphone when its ratings follow the channel, on speechocean762's test speakers.

Half of the speakers are heard through another channel and rated two points lower. A model is refitted to half of all
speakers, and the table gives how that channel moves its delivery score on the others. It should not.
"""

import argparse
from pathlib import Path

import numpy as np

from prosody_core.audio.recording import Recording
from prosody_core.fitting.channel_space import channel_space
from prosody_core.fitting.refit import Sample, refit
from prosody_core.model.model import default_model
from prosody_core.pipeline import measure
from prosody_core.ratings.rated import SCORES
from prosody_core.training.channels import add_noise, reverberate, telephone
from prosody_core.training.corpus import read_split

PENALTY = 2
CHANNELS = {
    "clean": lambda samples, rng: samples,
    "telephone": lambda samples, rng: telephone(samples, low_hz=300),
    "noisy room": lambda samples, rng: add_noise(
        reverberate(samples, rng, seconds=0.5, direct_db=4), rng, snr_db=20, slope=1
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=8, help="use one clip in this many")
    options = parser.parse_args()
    clips, versions = [], []
    for seed, clip in enumerate(read_split(options.corpus, "test")[:: options.every]):
        samples, rng = clip.samples(), np.random.default_rng(seed)
        measured = {name: measure(Recording(change(samples, rng))).features for name, change in CHANNELS.items()}
        if all(measured.values()):
            clips.append(clip)
            versions.append(measured)
    speakers = np.unique([clip.speaker for clip in clips], return_inverse=True)[1]
    is_altered, base = speakers // 2 % 2 == 0, default_model()

    def moved(channel: str, directions: np.ndarray) -> float:
        changes = []
        for half in (0, 1):
            rows = np.flatnonzero(speakers % 2 == half)
            features = [versions[row][channel if is_altered[row] else "clean"] for row in rows]
            ratings = dict.fromkeys(SCORES, [None] * len(rows))
            ratings["delivery"] = [clips[row].delivery - PENALTY * is_altered[row] for row in rows]
            model = refit(base, Sample.of(features, speakers[rows], ratings, directions), base.scale, learn=True)
            for row in np.flatnonzero(speakers % 2 != half):
                after, before = (model.apply(versions[row][name]).values["delivery"] for name in (channel, "clean"))
                changes.append(after - before)
        return float(np.mean(changes))

    print("| Channel | Without the channel space | With it |\n|---|---|---|")
    for channel in list(CHANNELS)[1:]:
        print(f"| {channel} | {moved(channel, channel_space()[:0]):+.2f} | {moved(channel, channel_space()):+.2f} |")


if __name__ == "__main__":
    main()
