"""Request ids, the request log, and the routes that machines poll."""

import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from uuid import uuid4

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare

from api import metrics
from api.problems import Problem, refusal
from scoring.jobs.queue import longest_wait_seconds
from scoring.jobs.readiness import a_worker_is_ready
from scoring.runtime import health
from scoring.runtime.logs import request_id
from scoring.runtime.watchdog import database_is_frozen

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]
UNREAD_BODY = "prosodist.unread_body"
"""The WSGI variable that holds the `Problem` with a request whose body could not be received."""
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}


def observe_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        identifier = given if re.fullmatch(r"[A-Za-z0-9-]{8,64}", given) else uuid4().hex
        token, started = request_id.set(identifier), time.monotonic()
        try:
            response = get_response(request)
            response["X-Request-ID"] = identifier
            _record(request, response.status_code, time.monotonic() - started)
            return response
        finally:
            request_id.reset(token)

    return middleware


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    # The route's pattern, as the path and the query may hold a test-taker's id.
    route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
    method = request.method if request.method in _METHODS else "other"
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.REQUEST_SECONDS.labels(method, route).observe(seconds)
    platform = getattr(getattr(request, "auth", None), "pk", None)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000), "platform": platform}
    logger.info("Request", extra=fields)


def refuse_at_once(get_response: Handler) -> Handler:
    """Answer a request that never fully arrived, or that would only wait for a frozen database."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if problem := request.META.get(UNREAD_BODY):
            return refusal(request, problem)
        if database_is_frozen.is_set():
            return refusal(request, OperationalError("The database does not answer."))
        return get_response(request)

    return middleware


def answer_probes(get_response: Handler) -> Handler:
    """Ahead of the host check and the redirect to TLS, as a probe comes to a bare address."""
    probes = {"/healthz": _liveness, "/readyz": _readiness, "/metrics": _metrics}
    return lambda request: probes.get(request.path_info.rstrip("/"), get_response)(request)


def _liveness(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def _readiness(request: HttpRequest) -> HttpResponse:
    """Ready means that an upload would be kept. Being slow to score it is no reason to turn it away."""
    wait, worker = None, False
    if not database_is_frozen.is_set():
        with suppress(DatabaseError):
            wait, worker = longest_wait_seconds(), a_worker_is_ready()
    parts = {"database": wait is not None, "storage": health.storage_is_up(), "broker": health.broker_is_up()}
    parts["worker"] = worker
    if wait is None or not parts["storage"]:
        status = "unavailable"
    else:
        status = "ok" if all(parts.values()) and wait <= settings.READY_MAX_WAIT_SECONDS else "degraded"
    passes = status == "ok" or (status == "degraded" and "strict" not in request.GET)
    return JsonResponse({"status": status, **parts, "oldest_waiting_seconds": wait}, status=200 if passes else 503)


def _metrics(request: HttpRequest) -> HttpResponse:
    if settings.METRICS_TOKEN:
        allowed = constant_time_compare(request.META.get("HTTP_AUTHORIZATION", ""), f"Bearer {settings.METRICS_TOKEN}")
    else:
        is_proxied = settings.BEHIND_TLS_PROXY or "HTTP_X_FORWARDED_FOR" in request.META
        allowed = request.META.get("REMOTE_ADDR") in ("127.0.0.1", "::1") and not is_proxied
    if not allowed:
        return Problem(403, "forbidden", "Set PROSODIST_METRICS_TOKEN, and send it as a bearer token.").response()
    return HttpResponse(metrics.render(), content_type="text/plain; version=0.0.4; charset=utf-8")
