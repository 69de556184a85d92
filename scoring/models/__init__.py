"""The records. Change scores, jobs and audio through the functions beside this package, which hold the rules."""

from scoring.models.jobs import Job, UnwantedAudio
from scoring.models.logins import LoginAttempt
from scoring.models.platforms import ApiKey, InstalledClassifier, Platform, StoredModel
from scoring.models.responses import Response, Sitting, Status, StoredAnalysis, StoredFeatures, TestTaker
from scoring.models.scores import SCORE_NAMES, Rating, Score
from scoring.models.webhooks import Event, WebhookDelivery, WebhookEndpoint

__all__ = [
    "SCORE_NAMES",
    "ApiKey",
    "Event",
    "InstalledClassifier",
    "Job",
    "LoginAttempt",
    "Platform",
    "Rating",
    "Response",
    "Score",
    "Sitting",
    "Status",
    "StoredAnalysis",
    "StoredFeatures",
    "StoredModel",
    "TestTaker",
    "UnwantedAudio",
    "WebhookDelivery",
    "WebhookEndpoint",
]
