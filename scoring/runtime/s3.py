"""Audio in an S3-compatible bucket."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from scoring.runtime.storage import AudioStorage

LARGEST_SINGLE_UPLOAD_BYTES = 5 * 10**9
_RECORDING = re.compile(r"\d{4}-\d\d-\d\d/\d\d/[0-9a-f-]{36}")


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"The audio bucket cannot be used: {error}") from error


class AudioBucket(AudioStorage, S3Storage):
    """Fails within seconds, and with `OSError` as a disk does, so that callers treat both alike."""

    def __init__(self, **options: Any) -> None:
        client = Config(
            connect_timeout=3,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 2},
            # Some S3-compatible stores refuse the checksums that boto3 otherwise adds.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # A file goes in one request. An interrupted multipart upload would leave parts that no listing shows.
        transfer = TransferConfig(multipart_threshold=LARGEST_SINGLE_UPLOAD_BYTES, use_threads=False)
        super().__init__(client_config=client, transfer_config=transfer, max_memory_size=5_000_000, **options)

    @_as_os_error()
    def sizes(self, folder: str = "") -> dict[str, int]:
        return {file.key: file.size for file in self.bucket.objects.filter(Prefix=folder) if file.key[-1] != "/"}

    @_as_os_error()
    def abort_unfinished_uploads(self) -> None:
        for upload in self.bucket.multipart_uploads.all():
            if _RECORDING.fullmatch(upload.key):
                upload.abort()

    @_as_os_error()
    def exists(self, name: str) -> bool:
        return super().exists(name)

    @_as_os_error()
    def _open(self, name: str, mode: str = "rb") -> File:
        file = super()._open(name, mode)
        file.seek(0)  # This downloads it.
        return file

    @_as_os_error()
    def _save(self, name: str, content: File) -> str:
        return super()._save(name, content)

    @_as_os_error()
    def delete(self, name: str) -> None:
        super().delete(name)
