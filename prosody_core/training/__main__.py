"""Remake the weights that ship with the package. Each step may affect those that are listed after it."""

import argparse
from pathlib import Path

from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.steps import STEPS, Job

DATA = Path(__file__).parents[1] / "data"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m prosody_core.training", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="STEP")
    for step in STEPS:
        command = commands.add_parser(step.__name__.replace("_", "-"), help=step.__doc__)
        command.add_argument("corpora", type=Path, help="holds speechocean762, librispeech and backgrounds")
        command.add_argument("--cache", type=Path, help="keep the speech model's output here (about 1 MB a clip)")
        command.add_argument("--jobs", type=int)
        command.set_defaults(step=step)
    options = parser.parse_args()
    options.step(Job(options.corpora, AcousticsCache(options.cache), DATA, options.jobs))
    print(f"Wrote to {DATA}. The pinned sample's test says which version to raise.")


if __name__ == "__main__":
    main()
