"""The speaker-state classifiers that an operator installs for a platform."""

from django.db.models import QuerySet

from prosody_core.states.classifier import Classifier
from scoring.models import InstalledClassifier, Platform


def install(platform: Platform, data: bytes) -> InstalledClassifier:
    """Add a classifier, or replace the one of the same name. Raises `InputError` for a file that is not one."""

    classifier = Classifier.from_json(data)
    fields = {"data": data, "sensitive": classifier.restricted}
    return platform.classifiers.update_or_create(name=classifier.name, defaults=fields)[0]


def usable_classifiers(platform: Platform) -> QuerySet[InstalledClassifier]:
    installed = platform.classifiers.all()
    return installed if platform.allow_sensitive_classifiers else installed.filter(sensitive=False)
