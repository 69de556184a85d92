"""What the API answers, as plain data that can be stored and compared with a later release's answers."""

import csv
import hashlib
import io
import json
from pathlib import Path
from tempfile import NamedTemporaryFile

from praatio import textgrid

ARCHIVE = Path(__file__).with_name("release.tar.xz")
PASSWORD = "only for this archive"


def read_route(client, route):
    answer = client.get(route)
    if route.endswith("audio/"):
        return hashlib.sha256(answer.content).hexdigest()
    if route.endswith("textgrid/"):
        return _tiers(answer.content)
    if route.endswith(".csv"):
        rows = csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))
        return [row | {name: json.loads(row[name]) for name in ("groups", "metadata")} for row in rows]
    if route.endswith(".jsonl"):
        return [json.loads(line) for line in answer.content.splitlines()]
    return answer.json()


def _tiers(content):
    with NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        grid = textgrid.openTextgrid(file.name, includeEmptyIntervals=False)
    return {tier.name: [list(entry) for entry in tier.entries] for tier in grid.tiers}


def losses(old, new, path=""):
    """Each value of `old` that `new` lacks or has changed. A value where there was none is no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from losses(value, new[name], f"{path}.{name}") if name in new else [f"{path}.{name} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{path}[{index}]")
    elif old not in (None, "") and old != new:
        yield f"{path} was {old!r:.200}, and is {new!r:.200}"
