"""The one lock that orders uploads, scores, finalising and erasure: the test-taker's row.

Whoever changes a test-taker's records takes it first, so there is no order of locks to get wrong.
On SQLite a transaction already excludes every other writer.
"""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from scoring.models import Platform, Response, TestTaker


def lock_test_takers(**conditions: Any) -> list[TestTaker]:
    return list(TestTaker.objects.filter(**conditions).order_by("pk").select_for_update(no_key=True))


def add_and_lock_test_taker(platform: Platform, external_id: str) -> TestTaker:
    """One statement, new or not: on a conflict, the update changes nothing but takes the lock and returns the id."""
    unique = ["external_id", "platform"]
    new = TestTaker(platform=platform, external_id=external_id)
    return TestTaker.objects.bulk_create([new], update_conflicts=True, unique_fields=unique, update_fields=unique)[0]


def lock_responses(response_ids: Collection[UUID]) -> None:
    """Read the responses only after this: they may have changed, or been erased, during the wait."""
    lock_test_takers(pk__in=Response.objects.filter(pk__in=response_ids).values("test_taker"))
