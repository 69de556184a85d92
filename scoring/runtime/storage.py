"""Where the audio is kept: what a disk and a bucket have in common, and the disk."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, Storage, storages

MARK = ".prosodist"
"""A file that tells the real storage from an empty mount point, or from a new bucket of the same name."""


class StorageMissingError(OSError):
    def __init__(self) -> None:
        super().__init__(
            "The audio storage is not the one that holds this installation's recordings. Is its volume mounted? "
            f"If they are lost for good, put an empty file named {MARK} in it."
        )


class AudioStorage(Storage):
    """A file counts as absent, or as deleted, only while the mark is there."""

    def sizes(self, folder: str = "") -> dict[str, int]:
        """The bytes in every file at or below `folder`, by its full name."""
        raise NotImplementedError

    def abort_unfinished_uploads(self) -> None:
        """Remove any partly sent files that `sizes` and `delete` cannot see."""

    def is_marked(self) -> bool:
        return self.exists(MARK)

    def mark(self) -> None:
        self.save(MARK, ContentFile(b""))

    def require_mark(self) -> None:
        if not self.is_marked():
            raise StorageMissingError

    def open(self, name: str, mode: str = "rb") -> File:
        try:
            return super().open(name, mode)
        except FileNotFoundError:
            self.require_mark()
            raise

    def delete_all(self, names: Iterable[str]) -> None:
        self.require_mark()
        for name in names:
            self.delete(name)
        self.require_mark()  # The volume may have gone half way through.


def audio_storage() -> AudioStorage:
    return cast(AudioStorage, storages["default"])


class DurableFileStorage(AudioStorage, FileSystemStorage):
    """Private files that have reached the disk by the time `save` returns."""

    def __init__(self, **options: Any) -> None:
        super().__init__(file_permissions_mode=0o600, directory_permissions_mode=0o700, allow_overwrite=True, **options)

    def sizes(self, folder: str = "") -> dict[str, int]:
        return file_sizes(Path(self.location), folder)

    def _save(self, name: str, content: File) -> str:
        if name != MARK:
            self.require_mark()  # A file written to the bare mount point would be hidden once the volume is back.
        path = Path(self.path(name))
        new_folders = [folder for folder in path.parents if not folder.exists()]
        name = super()._save(name, content)  # type: ignore[misc]
        flush_to_disk(path, path.parent, *(folder.parent for folder in new_folders))
        return name


def file_sizes(root: Path, folder: str = "") -> dict[str, int]:
    """By name, relative to `root`."""
    sizes = {}
    for parent, _, names in os.walk(root / folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):  # The service may be deleting it.
                sizes[path.relative_to(root).as_posix()] = path.stat().st_size
    return sizes


def flush_to_disk(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
