"""Making records from rows quickly, for the tables that are read a million rows at a time."""

from collections.abc import Collection
from typing import Any

from django.db.models.base import ModelState


class QuickToLoad:
    """Fills a record as unpickling does. `Model.__init__` would take most of an export's time.

    No `pre_init` or `post_init` signal is sent.
    """

    _state: ModelState

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any], **_: Any) -> Any:
        record = cls.__new__(cls)
        record.__dict__.update(zip(field_names, values, strict=True))
        record._state = state = ModelState()
        state.adding, state.db = False, db
        return record
