"""Audio in an S3-compatible bucket."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"The audio bucket cannot be used: {error}") from error


class AudioBucket(S3Storage):
    """Fails within seconds, and with `OSError` as a disk does, so that callers treat both alike."""

    def __init__(self, **options: Any) -> None:
        config = Config(connect_timeout=3, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 2})
        super().__init__(client_config=config, max_memory_size=5_000_000, **options)

    @_as_os_error()
    def _open(self, name: str, mode: str = "rb") -> File:
        file = super()._open(name, mode)
        file.seek(0)  # downloads it now
        return file

    @_as_os_error()
    def _save(self, name: str, content: File) -> str:
        return super()._save(name, content)

    @_as_os_error()
    def delete(self, name: str) -> None:
        super().delete(name)
