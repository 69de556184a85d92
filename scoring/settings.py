"""Every setting. docs/deployment.md describes the PROSODIST_* variables read here."""

import logging
import os
from ipaddress import ip_network
from pathlib import Path
from typing import Any

from prosody_core.worker import usable_cores
from scoring.runtime import environment as env

# Places

_user_data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
DATA_DIR = Path(env.text("DATA_DIR") or _user_data / "prosodist").expanduser().resolve()
SECRET_KEY = env.text("SECRET_KEY") or env.stored_secret_key(DATA_DIR)

_database: dict[str, Any] = env.read(
    "DATABASE_URL", {}, env.postgres_url, "like postgres://user:password@host:5432/name"
)
if _database:
    _database["OPTIONS"] = {"connect_timeout": 5} | _database.get("OPTIONS", {})
    _database["DISABLE_SERVER_SIDE_CURSORS"] = True  # They need a session of their own, which a pooler does not give.
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": env.private_file(DATA_DIR / "prosodist.sqlite3"),
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.read("BROKER_URL", "", env.redis_url, "like redis://host:6379/0")

S3_BUCKET = env.text("S3_BUCKET")
_local_audio = {"BACKEND": "scoring.runtime.storage.DurableFileStorage", "OPTIONS": {"location": DATA_DIR / "audio"}}
S3_STORAGE: dict[str, Any] = {
    "BACKEND": "scoring.runtime.s3.AudioBucket",
    "OPTIONS": {
        "bucket_name": S3_BUCKET,
        "endpoint_url": env.text("S3_ENDPOINT_URL") or None,
        "region_name": env.text("S3_REGION") or None,
        "access_key": env.text("S3_ACCESS_KEY") or None,
        "secret_key": env.text("S3_SECRET_KEY") or None,
    },
}
STORAGES = {
    "default": S3_STORAGE if S3_BUCKET else _local_audio,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Work

WORKERS = env.number("WORKERS", min(usable_cores(), 4))
ANALYSIS_TIME_LIMIT = env.number("ANALYSIS_TIME_LIMIT", 600)
JOB_LEASE_SECONDS = env.number("JOB_LEASE_SECONDS", 45, low=3)
DETECTORS = env.text("DETECTORS")
RESCORE_HOUR = env.number("RESCORE_HOUR", 2, low=0, high=23)
AUDIO_RETENTION_DAYS = env.number("AUDIO_RETENTION_DAYS", None, low=0)
WEBHOOK_ALLOWED_NETWORKS = env.read(
    "WEBHOOK_ALLOWED_NETWORKS",
    (),
    lambda value: [ip_network(network) for network in value.replace(",", " ").split()],
    "a list of networks like 10.1.0.0/16,127.0.0.1",
)

# Web

DEBUG = False
WEB_WORKERS = env.number("WEB_WORKERS", 2 if REDIS_URL else 1)
WEB_THREADS = env.number("WEB_THREADS", 32, low=2)
ALLOWED_HOSTS = [*env.names("ALLOWED_HOSTS", []), "localhost", "127.0.0.1", "[::1]"]
METRICS_TOKEN = env.text("METRICS_TOKEN")
READY_MAX_WAIT_SECONDS = env.number("READY_MAX_WAIT_SECONDS", 600)

BEHIND_TLS_PROXY = env.flag("BEHIND_TLS_PROXY")
if BEHIND_TLS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "scoring.console",
    "scoring.modelling",
    "scoring",
    "api",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "api.monitoring.answer_probes",
    "api.monitoring.observe_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "api.monitoring.refuse_at_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "scoring.console.middleware.protect_console",
    "django.contrib.messages.middleware.MessageMiddleware",
    "scoring.console.submissions.OnceOnly",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "api.urls"
WSGI_APPLICATION = "api.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # served from the installed packages, so there is no collectstatic step
LOGIN_URL = "/admin/login/"
LOGIN_REDIRECT_URL = "/admin/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
] + [{"NAME": "scoring.console.logins.UnlockOnNewPassword"}]
CSRF_FAILURE_VIEW = "scoring.console.submissions.csrf_failure"
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["api.access.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],  # the authentication refuses a request with no key
    "DEFAULT_THROTTLE_CLASSES": ["api.rate_limit.PlatformRateLimit"],
    "DEFAULT_PARSER_CLASSES": ["api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.parsers.IgnoreAccept",
    "DEFAULT_SCHEMA_CLASS": "api.schema.Schema",
    "EXCEPTION_HANDLER": "api.problems.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Prosodist",
    "DESCRIPTION": "Scores the delivery of spoken English: fluency, intonation, rhythm and pronunciation.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "WEBHOOKS": ["api.schema.WEBHOOK", "api.schema.SITTING_WEBHOOK"],
    "POSTPROCESSING_HOOKS": ["api.schema.add_webhook_components"],
}

# Logs

LOG_LEVEL = env.read(
    "LOG_LEVEL", logging.INFO, lambda name: logging.getLevelNamesMapping()[name.upper()], "info, warning or error"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "scoring.runtime.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "scoring": {"level": LOG_LEVEL},
        "api": {"level": LOG_LEVEL},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # every request is logged by `observe_requests`
        "kombu.transport.virtual": {"level": "ERROR"},  # it warns of each message put back at shutdown
        "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
        "gunicorn.access": {"handlers": [], "level": "WARNING", "propagate": False},
    },
}
