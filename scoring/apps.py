from django.apps import AppConfig
from django.db.models.signals import post_migrate

from scoring.runtime import checks  # noqa: F401 - registers them


class ScoringConfig(AppConfig):
    name = "scoring"

    def ready(self) -> None:
        from scoring.records.audio import adopt_storage_if_reachable  # The models cannot be imported earlier.

        post_migrate.connect(adopt_storage_if_reachable, sender=self)
