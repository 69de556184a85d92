"""Receiving a body before Django sees it. tests/deploy/test_slow_parts.py does so over real connections."""

import json
from io import BytesIO
from threading import Semaphore

from api import serving


class Stalled:
    def read(self, size):
        raise TimeoutError


def refusal_of(rf, body):
    environ = rf.generic("POST", "/api/v1/responses/").environ | {"wsgi.input": body}
    answer = json.loads(b"".join(serving.application(environ, lambda *_: None)))
    assert answer["request_id"]
    return answer["status"], answer["code"]


def test_a_body_that_stops_arriving_times_out(rf):
    assert refusal_of(rf, Stalled()) == (408, "request_timeout")


def test_large_bodies_share_a_limited_room_and_give_it_back(rf, monkeypatch):
    monkeypatch.setattr(serving, "_room", Semaphore(2))
    fits = serving.IN_MEMORY_BYTES + 2 * serving.CHUNK_BYTES
    assert refusal_of(rf, BytesIO(bytes(fits + 1))) == (503, "storage_unavailable")
    for _ in range(2):
        assert refusal_of(rf, BytesIO(bytes(fits))) == (401, "unauthenticated")
