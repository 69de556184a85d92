"""What the service has promised, and the audit of whether it kept its word. All of it goes through the API."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from typing import Any
from uuid import uuid4

import requests

from benchmarks.clips import SAMPLE, joined_wav, with_note
from benchmarks.service import PENDING, Client
from tests.stack import eventually

CLIP_SECONDS = 4
UPLOADERS = 4
RETRY_SECONDS = 300


class BrokenPromiseError(Exception):
    pass


def require(condition: object, promise: str) -> None:
    if not condition:
        raise BrokenPromiseError(promise)


@dataclass(frozen=True)
class Upload:
    key: str
    order: str = ""
    """What the saboteur is to do with it: wait, hang or crash."""

    @property
    def outcome(self) -> str:
        return "failed" if self.order in ("hang", "crash") else "scored"


class Ledger:
    def __init__(self, client: Client, hook: Any) -> None:
        self.client, self.hook = client, hook
        self.clip = joined_wav([SAMPLE], CLIP_SECONDS)
        self.accepted: dict[str, Upload] = {}
        self.audited: set[str] = set()
        self.refusals: list[str] = []
        """The code of each attempt that got no 202."""
        client.request("POST", "webhooks/", json={"url": hook.url}).raise_for_status()

    def audio(self, upload: Upload) -> bytes:
        return with_note(self.clip, f"{upload.key} {upload.order}".encode())

    def attempt(self, upload: Upload) -> str | None:
        """The id, if it was accepted. The only other answers allowed are none at all, and a clean 503."""
        try:
            answer = self.client.upload(self.audio(upload), {"Idempotency-Key": upload.key}, test_taker=upload.key[:2])
        except requests.ConnectionError, requests.exceptions.ChunkedEncodingError:
            self.refusals.append("no_answer")
            return None
        if answer.status_code == 202:
            self.accepted[answer.json()["id"]] = upload
            return answer.json()["id"]
        is_clean = answer.status_code == 503 and answer.headers["Content-Type"] == "application/problem+json"
        require(is_clean, f"An upload got {answer.status_code}: {answer.text}")
        self.refusals.append(answer.json()["code"])
        return None

    def send(self, order: str = "") -> str:
        """Upload as a platform should, retrying under one idempotency key."""
        upload = Upload(uuid4().hex, order)
        return eventually(lambda: self.attempt(upload), RETRY_SECONDS)

    def send_many(self, count: int) -> None:
        with ThreadPoolExecutor(UPLOADERS) as pool:
            list(pool.map(lambda _: self.send(), range(count)))

    @contextmanager
    def traffic(self, count: int) -> Iterator[None]:
        """Send `count` uploads. The block starts while they are in full flow, and the last waits for its end."""
        flowing, ended = Event(), Event()

        def send(number: int) -> None:
            if number == count // 3:
                flowing.set()
            if number == count - 1:
                ended.wait()
            self.send()

        with ThreadPoolExecutor(UPLOADERS) as pool:
            sent = pool.map(send, range(count))
            try:
                flowing.wait()
                yield
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                raise
            finally:
                ended.set()
            list(sent)

    def audit(self, *, again: bool = False) -> None:
        """Wait for every result, and check those not yet checked; with `again`, all of them."""
        ids = [each for each in self.accepted if again or each not in self.audited]
        for response_id in ids:
            self.client.result(response_id)
        require(len(set(self.accepted.values())) == len(self.accepted), "An upload was accepted under two ids.")
        stored = {response["id"]: response for response in self.client.every("responses/")}
        require(stored.keys() == self.accepted.keys(), "The stored responses are not those that were accepted.")
        require(all(each["status"] not in PENDING for each in stored.values()), "A finished response was reopened.")
        eventually(lambda: self._announced().keys() >= self.accepted.keys(), 180)
        announced = self._announced()
        for response_id in ids:
            self._check(stored[response_id], list(announced[response_id].values()))
        self.audited.update(ids)

    def _check(self, response: dict[str, Any], events: list[str]) -> None:
        upload, path = self.accepted[response["id"]], f"responses/{response['id']}/"
        require(response["status"] == upload.outcome, f"{path} is {response['status']}: {response['reason']}")
        require(self.client.get(f"{path}audio/").content == self.audio(upload), f"{path} has other audio.")
        scores = self.client.get(f"{path}scores/").json()["results"]
        require(len(scores) == (upload.outcome == "scored"), f"{path} has {len(scores)} scores.")
        require(events == [f"response.{upload.outcome}"], f"{path} was announced as {events}.")

    def _announced(self) -> dict[str, dict[str, str]]:
        """Each response's events by message id: a message may be sent twice, but there may not be two."""
        events: dict[str, dict[str, str]] = defaultdict(dict)
        for headers, body in list(self.hook.messages):
            message = json.loads(body)
            events[message["data"]["id"]][headers["webhook-id"]] = message["type"]
        return events

    def seconds_until_result(self, response_id: str, since: float) -> float:
        self.client.result(response_id)
        return time.monotonic() - since
