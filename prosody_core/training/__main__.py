"""Remake the weights that ship with the package, from the `train` split of speechocean762."""

import argparse
from functools import partial
from itertools import groupby
from pathlib import Path

from prosody_core.model.model import DEFAULT_MODEL_FILE
from prosody_core.speech.phone_head import WEIGHTS_FILE
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import read_ratings, read_split
from prosody_core.training.default_model import fit_default_model
from prosody_core.training.examples import make_examples
from prosody_core.training.parallel import map_all

DATA = Path(__file__).parents[1] / "data"


def make_default_model(options: argparse.Namespace) -> None:
    speakers = [list(clips) for _, clips in groupby(read_split(options.corpus, "train"), lambda clip: clip.speaker)]
    examples_by_speaker = map_all(partial(make_examples, AcousticsCache(options.cache)), speakers, jobs=options.jobs)
    examples = [example for own in examples_by_speaker for example in own]
    model = fit_default_model(examples, read_ratings(options.corpus))
    (DATA / DEFAULT_MODEL_FILE).write_bytes(model.to_json())
    print(f"Wrote {DATA / DEFAULT_MODEL_FILE}\n{model.evaluation}")


def make_front_end(options: argparse.Namespace) -> None:
    from prosody_core.training.phone_head import encode_material, fit_phone_head
    from prosody_core.training.phone_labels import label_material

    material = list(label_material(read_split(options.corpus, "train")))
    fit_phone_head(*encode_material(material), DATA / WEIGHTS_FILE)
    print(f"Wrote {WEIGHTS_FILE}. Raise both versions in versions.py, then refit the default model.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m prosody_core.training", description=__doc__)
    steps = parser.add_subparsers(required=True)
    model = steps.add_parser("default-model", help="the scoring model and the voice space")
    model.add_argument("--cache", type=Path, help="keep the speech model's output here (about 1 MB a clip)")
    model.add_argument("--jobs", type=int)
    front_end = steps.add_parser("front-end", help="the phone head; needs the `train` extra")
    for step, run in ((model, make_default_model), (front_end, make_front_end)):
        step.add_argument("corpus", type=Path, help="the speechocean762 folder")
        step.set_defaults(run=run)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
