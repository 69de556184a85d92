"""Remake the weights that ship with the package. After any step, run those below it that it affects."""

import argparse
from importlib import import_module
from pathlib import Path

from prosody_core.training.acoustics_cache import AcousticsCache

DATA = Path(__file__).parents[1] / "data"

# In the order in which they depend on each other. Each is imported only when it is run, as most need PyTorch.
STEPS = {
    "phone-head": ("phone_head", "the phone network"),
    "speakers": ("speaker_network", "the network that tells voices and background talk apart"),
    "word-verifier": ("word_verifier", "the network that checks a supplied text's words"),
    "word-order": ("word_order", "the table of which words follow which"),
    "tones": ("tone_classifier", "the boundary tone classifier"),
    "native-norms": ("native_norms", "the expected tune and timing"),
    "pronunciation": ("pronunciation.fit", "the networks that judge phones, words and stress"),
    "channel-space": ("channel_space", "the directions that a refitted model may not learn"),
    "default-model": ("default_model", "the scoring model"),
}


def main() -> None:
    steps = "\n".join(f"  {name:<15}{made}" for name, (_, made) in STEPS.items())
    parser = argparse.ArgumentParser(
        prog="python -m prosody_core.training",
        description=__doc__,
        epilog=f"steps:\n{steps}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("step", choices=STEPS, metavar="STEP")
    parser.add_argument("corpora", type=Path, help="holds speechocean762, librispeech and backgrounds")
    parser.add_argument("--cache", type=Path, help="keep the speech model's output here (about 1 MB a clip)")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    module = import_module(f"prosody_core.training.{STEPS[options.step][0]}")
    module.remake(options.corpora, AcousticsCache(options.cache), DATA, jobs=options.jobs)
    print(f"Wrote to {DATA}. The pinned sample's test says which version to raise.")


if __name__ == "__main__":
    main()
