"""Each platform's requests per minute, counted in Redis so that every web process shares the count."""

import time
from collections import Counter
from threading import Lock

from django.conf import settings
from redis import RedisError
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from scoring.models import Platform
from scoring.runtime.health import redis_client

PAUSE_AFTER_FAILURE_SECONDS = 5


class Counts:
    """Without Redis, or while it is down, each process counts for itself."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.minute = 0
        self.local: Counter[int] = Counter()
        self.redis_paused_until = 0.0

    def add(self, platform_id: int, minute: int) -> int:
        with self.lock:
            if minute > self.minute:
                self.minute, self.local = minute, Counter()
            self.local[platform_id] += 1
            count = self.local[platform_id]
        if not settings.REDIS_URL or time.monotonic() < self.redis_paused_until:
            return count
        key = f"prosodist:requests:{platform_id}:{minute}"
        commands = redis_client().pipeline()
        commands.incr(key)
        commands.expire(key, 120)
        try:
            return commands.execute()[0]
        except RedisError:
            self.redis_paused_until = time.monotonic() + PAUSE_AFTER_FAILURE_SECONDS
            return count


counts = Counts()


class PlatformRateLimit(BaseThrottle):
    timer = staticmethod(time.time)

    def allow_request(self, request: Request, view: object) -> bool:
        platform = request.auth
        if not isinstance(platform, Platform) or platform.requests_per_minute is None:
            return True
        minute, self.second = divmod(int(self.timer()), 60)
        return counts.add(platform.pk, minute) <= platform.requests_per_minute

    def wait(self) -> float:
        return 60 - self.second
