from dataclasses import replace
from io import StringIO

from django.core.management import call_command

from prosody_core.model.model import default_model
from scoring.modelling.training import store_model


def rescore(*arguments):
    output = StringIO()
    call_command("rescore", *arguments, stdout=output)
    return output.getvalue()


def models_in_history(response):
    return list(response.scores.order_by("pk").values_list("model", flat=True))


def own_model(platform, name="own-1"):
    return store_model(platform, replace(default_model(), name=name), None)
