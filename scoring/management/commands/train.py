import shlex
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from prosody_core.errors import InputError
from prosody_core.evaluation.evidence import Evidence
from prosody_core.fitting.own_model import check_ratings, fit_model
from prosody_core.model.model import Model
from prosody_core.ratings.rated import RatingScale
from scoring.management import help_texts, rated_sources
from scoring.management.base import ModellingCommand


class Command(ModellingCommand):
    help = "Fit a model to ratings on any scale, from a rated folder or from a platform's stored responses."
    epilog = help_texts.TRAIN

    def add_arguments(self, parser: CommandParser) -> None:
        rated_sources.add_source_arguments(parser, usual_split="train", usual_scale="what the ratings span")
        parser.add_argument("--name", help="the model's name, which its scores will carry")
        parser.add_argument(
            "--output", type=Path, metavar="FILE", help="where to write it (default without --platform: NAME.json)"
        )

    def handle(self, **options: Any) -> None:
        model, evidence, kept = self._for_platform(options) if options["platform"] else self._as_file(options)
        rated_sources.show_evidence(self, evidence, options)
        (self.stderr if options["json"] else self.stdout).write(f"\n{model.name} {kept}", style_func=str)

    def _as_file(self, options: dict[str, Any]) -> tuple[Model, Evidence, str]:
        name = options["name"] or (options["output"].stem if options["output"] else "own-1")
        output = options["output"] or Path(f"{name}.json")
        argument = shlex.quote(str(output))
        rated_sources.check_source(options, output)
        if not options["output"] and output.exists():
            raise InputError(f"{output} exists. Choose another --name, or replace it with --output {argument}.")
        model, evidence = _fit_to_folder(name, options)
        output.write_bytes(model.to_json())
        return model, evidence, f"is in {output}. Use it with `score --model {argument}`."

    def _for_platform(self, options: dict[str, Any]) -> tuple[Model, Evidence, str]:
        rated_sources.check_source(options, options["output"])
        platform = rated_sources.open_platform(options["platform"])

        from scoring.modelling import training  # It needs Django, which is now set up.

        name = training.choose_name(platform, options["name"])
        if options["folder"]:
            model, evidence = _fit_to_folder(name, options)
        else:
            model, evidence = training.fit_to_stored_ratings(platform, name)
        training.store_model(platform, model, evidence)
        if options["output"]:
            options["output"].write_bytes(model.to_json())
        return model, evidence, f"is stored for {platform}. Compare and activate it in the console, or with `models`."


def _fit_to_folder(name: str, options: dict[str, Any]) -> tuple[Model, Evidence]:
    scale = RatingScale.parse(options["scale"]) if options["scale"] else None
    corpus = rated_sources.open_corpus(options, scale)
    if not corpus.names_speakers:
        raise InputError(
            "Validation keeps each speaker's recordings together, so the table needs a column called speaker. "
            "If no speaker has two recordings, copy the file column."
        )
    rated = [clip.rated for clip in corpus.clips]
    check_ratings(rated)
    features = rated_sources.measure_corpus(corpus, options)
    scale = scale or RatingScale.spanning(corpus.ratings)
    return fit_model(rated, features, name=name, scale=scale, source=corpus.description)
