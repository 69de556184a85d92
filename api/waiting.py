"""`Prefer: wait=N` (RFC 7240): holding a request until its response has a result."""

import re
import time
from threading import Semaphore
from uuid import UUID

from django.conf import settings
from rest_framework.request import Request

from scoring.models import Response

MAX_WAIT_SECONDS = 60

# Some threads are always left for other requests. A request that finds no place is answered at once.
places = Semaphore(settings.WEB_THREADS * 3 // 4)


def preferred_wait(request: Request) -> int:
    asked = re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,12})', request.META.get("HTTP_PREFER", ""), re.IGNORECASE)
    return min(int(asked[1]), MAX_WAIT_SECONDS) if asked else 0


def wait_for_result(response_id: UUID, seconds: float) -> None:
    if not places.acquire(blocking=False):
        return
    try:
        start = time.monotonic()
        pending = Response.objects.filter(pk=response_id, status__in=Response.PENDING)
        while (waited := time.monotonic() - start) < seconds and pending.exists():
            time.sleep(min(0.04 + waited / 50, seconds - waited))
    finally:
        places.release()
