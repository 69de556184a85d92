"""Finding the erasure log wherever it has survived, and repeating its entries on a restored database."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from django.conf import settings
from django.core.files.storage import storages
from django.db.models import Model, QuerySet
from django.utils import timezone

from scoring.models import ApiKey, Response, TestTaker
from scoring.records.erasure import BATCH, erase_response, erase_test_taker
from scoring.runtime import erasure_log
from scoring.runtime.storage import AudioStorage


def read_log(place: str) -> set[str]:
    """`place` is a data folder, an audio folder, a backup or `s3://BUCKET`. Raises `OSError` if it is not there."""
    if place.startswith("s3://"):
        options = settings.S3_STORAGE["OPTIONS"] | {"bucket_name": place.removeprefix("s3://").rstrip("/")}
        bucket = storages.create_storage(settings.S3_STORAGE | {"OPTIONS": options})
        return erasure_log.read_storage(cast(AudioStorage, bucket))
    folder = Path(place)
    if folder.name == erasure_log.FOLDER:
        folder = folder.parent
    if not any(folder.iterdir()):
        raise FileNotFoundError(f"{folder} is empty.")
    return erasure_log.read_folder(folder) | erasure_log.read_folder(folder / "audio")


def repeat(entries: Collection[str]) -> Counter[str]:
    """Returns how many test-takers and responses were erased, and how many keys revoked."""
    done = Counter[str]()
    for taker in _find(TestTaker.objects.all(), [pk for pk, _ in erasure_log.fields_of("taker", entries)]):
        if erasure_log.taker_entry(taker.pk, taker.created_at) in entries:
            erase_test_taker(taker)
            done["test-takers"] += 1
    for response in _find(Response.objects.all(), [pk for (pk,) in erasure_log.fields_of("response", entries)]):
        erase_response(response)
        done["responses"] += 1
    for digest, seconds in sorted(erasure_log.fields_of("key", entries)):
        for key in ApiKey.objects.filter(digest__startswith=digest):
            if key.expires_at is None or int(key.expires_at.timestamp()) > int(seconds):
                key.revoke(after=datetime.fromtimestamp(int(seconds), UTC) - timezone.now())
                done["keys"] += 1
    return done


def _find[Record: Model](records: QuerySet[Record], pks: list[str]) -> Iterator[Record]:
    for start in range(0, len(pks), BATCH):
        yield from records.filter(pk__in=pks[start : start + BATCH])
