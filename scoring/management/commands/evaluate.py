from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandParser

from prosody_core.errors import InputError, Notice
from prosody_core.evaluation.evidence import BASES, Evidence, gather_evidence
from prosody_core.model.model import Model, default_model
from prosody_core.model.scoring import score_features
from prosody_core.ratings.rated import RatingScale
from scoring.management import help_texts, rated_sources
from scoring.management.base import ModellingCommand

if TYPE_CHECKING:
    from scoring.models import Platform, StoredModel


class Command(ModellingCommand):
    help = "Report a model's agreement with raters, on a rated folder or on a platform's stored ratings."
    epilog = help_texts.EVALUATE

    def add_arguments(self, parser: CommandParser) -> None:
        rated_sources.add_source_arguments(parser, usual_split="test", usual_scale="the model's")
        parser.add_argument(
            "--model", help="a model file, or with --platform a model's name (default: the active or the default one)"
        )
        parser.add_argument(
            "--basis",
            choices=BASES,
            help="the random audit, all new ratings, or the report from training (default: the first with enough)",
        )

    def handle(self, **options: Any) -> None:
        rated_sources.check_source(options)
        if options["basis"] and options["folder"]:
            raise InputError("--basis chooses among a platform's stored ratings, so it is not for a folder.")
        if not options["platform"]:
            model = Model.from_json(Path(options["model"]).read_bytes()) if options["model"] else default_model()
            return rated_sources.show_evidence(self, _on_folder(model, options), options)
        platform = rated_sources.open_platform(options["platform"])
        stored = rated_sources.find_model(platform, options["model"]) if options["model"] else platform.active_model
        rated_sources.show_evidence(self, _for_platform(platform, stored, options), options)


def _for_platform(platform: Platform, stored: StoredModel | None, options: dict[str, Any]) -> Evidence:
    # These need Django, which is now set up.
    from scoring.modelling.evidence import model_evidence
    from scoring.modelling.stored import load_model

    return (
        _on_folder(load_model(platform, stored), options)
        if options["folder"]
        else model_evidence(platform, stored, options["basis"])
    )


def _on_folder(model: Model, options: dict[str, Any]) -> Evidence:
    scale = RatingScale.parse(options["scale"]) if options["scale"] else RatingScale.of(model.scale)
    corpus = rated_sources.open_corpus(options, scale)
    method = f"Recordings in {corpus.description}, {'with their text' if options['text'] else 'with no text given'}."
    if model.training.get("source") == corpus.description:
        method += " The model was fitted on a folder of this name: if it is the same one, these figures flatter it."
    if not corpus.names_speakers:
        method += " The table has no speaker column, so each recording counts as a different test-taker."
    if not options["scale"] and max(corpus.ratings) <= (scale.low + scale.high) / 2:
        scale = RatingScale.spanning(corpus.ratings)
        method += " No rating is in the top half of the model's scale, so theirs is taken to be another: see --scale."
    measured = rated_sources.measure_corpus(corpus, options)
    return gather_evidence(
        [clip.rated for clip in corpus.clips],
        [features if isinstance(features, Notice) else score_features(features, model) for features in measured],
        model=model.name,
        model_scale=model.scale,
        rating_scale=scale,
        method=method,
    )
