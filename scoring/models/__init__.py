"""The records. Change scores, jobs and audio through the functions beside this package, which hold the rules."""

from scoring.models.erasures import UnloggedErasure
from scoring.models.jobs import Job, UnwantedAudio, WorkerHeartbeat
from scoring.models.logins import LoginAttempt
from scoring.models.platforms import ApiKey, InstalledClassifier, Platform, StoredModel
from scoring.models.ratings import ImportedResponse, Rater, Rating, RatingImport, SeenTestTaker
from scoring.models.responses import FinalResult, Response, Sitting, Status, StoredAnalysis, StoredFeatures, TestTaker
from scoring.models.scores import SCORE_NAMES, Score
from scoring.models.webhooks import RESPONSE_EVENTS, SITTING_EVENTS, Event, WebhookDelivery, WebhookEndpoint

__all__ = [
    "RESPONSE_EVENTS",
    "SCORE_NAMES",
    "SITTING_EVENTS",
    "ApiKey",
    "Event",
    "FinalResult",
    "ImportedResponse",
    "InstalledClassifier",
    "Job",
    "LoginAttempt",
    "Platform",
    "Rater",
    "Rating",
    "RatingImport",
    "Response",
    "Score",
    "SeenTestTaker",
    "Sitting",
    "Status",
    "StoredAnalysis",
    "StoredFeatures",
    "StoredModel",
    "TestTaker",
    "UnloggedErasure",
    "UnwantedAudio",
    "WebhookDelivery",
    "WebhookEndpoint",
    "WorkerHeartbeat",
]
