"""Prometheus metrics. Those of the queue and the workers come from the database, so any web process has them all."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db.models import Avg, Count, F
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from scoring.jobs.queue import longest_wait_seconds, waiting
from scoring.jobs.readiness import a_worker_is_ready
from scoring.models import Job, Response, Status, UnwantedAudio, WebhookDelivery
from scoring.runtime import health
from scoring.runtime.watchdog import database_is_frozen

_THIS_PROCESS = CollectorRegistry()
REQUESTS = Counter(
    "prosodist_http_requests", "Requests answered", ["method", "route", "status"], registry=_THIS_PROCESS
)
REQUEST_SECONDS = Histogram(
    "prosodist_http_request_seconds", "Time to answer", ["method", "route"], registry=_THIS_PROCESS
)


def render() -> bytes:
    registry = CollectorRegistry()
    registry.register(_State())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
        return generate_latest(registry)
    return generate_latest(registry) + generate_latest(_THIS_PROCESS)


class _State(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        stored, worker = [], False
        if not database_is_frozen.is_set():
            with suppress(DatabaseError):
                stored, worker = list(_from_database()), a_worker_is_ready()
        parts = {"database": bool(stored), "storage": health.storage_is_up(), "broker": health.broker_is_up()}
        yield _gauge("up", "Whether each part works", "part", parts | {"worker": worker})
        yield from stored


def _from_database() -> Iterator[GaugeMetricFamily]:
    now = timezone.now()
    priorities = {priority.name.lower(): priority for priority in Job.Priority}
    counts = {name: waiting().filter(priority=priority).count() for name, priority in priorities.items()}
    yield _gauge("jobs_waiting", "Jobs that no worker holds", "priority", counts)
    ages = {name: longest_wait_seconds(priority) for name, priority in priorities.items()}
    yield _gauge("oldest_waiting_seconds", "Age of the oldest of them", "priority", ages)
    running = Job.objects.filter(lease__isnull=False, available_at__gt=now).count()
    yield GaugeMetricFamily("prosodist_jobs_running", "Jobs that a worker holds", running)

    recent = Response.objects.filter(created_at__gte=now - timedelta(minutes=15))
    by_status = dict.fromkeys(Status.values, 0) | dict(recent.values_list("status").annotate(Count("pk")))
    yield _gauge("recent_responses", "Responses uploaded in the last 15 minutes", "status", by_status)
    if mean := recent.aggregate(mean=Avg(F("finished_at") - F("created_at")))["mean"]:
        yield GaugeMetricFamily("prosodist_recent_result_seconds", "Their mean time to a result", mean.total_seconds())

    pending = WebhookDelivery.objects.filter(next_attempt_at__isnull=False).count()
    yield GaugeMetricFamily("prosodist_webhooks_pending", "Webhooks not yet delivered or given up", pending)
    overdue = UnwantedAudio.objects.filter(due_at__lte=now).count()
    yield GaugeMetricFamily("prosodist_audio_awaiting_deletion", "Files that are due to be deleted", overdue)


def _gauge(name: str, description: str, label: str, values: dict) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"prosodist_{name}", description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], float(value))
    return family
