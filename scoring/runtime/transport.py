"""The embedded broker: Kombu's filesystem transport, made safe against half-written messages."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    supports_fanout = False  # so bindings stay in memory, not in a file that a kill could truncate

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        Path(self.data_folder_out).mkdir(mode=0o700, parents=True, exist_ok=True)

    def get_table(self, exchange: str) -> list:
        return self.state.exchanges[exchange]["table"]

    def _put(self, queue: str, payload: object, **kwargs: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, and a worker that reads the file at that moment exits.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}")
        try:
            draft.write_text(dumps(payload))
            draft.rename(f"{draft}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)


class Transport(filesystem.Transport):
    Channel = Channel
    polling_interval = 0.03

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        # A worker notices Ctrl-C only between these calls.
        super().drain_events(connection, timeout and min(timeout, 0.25))
