"""What importing a file would do, worked out without changing anything."""

from collections import Counter
from dataclasses import dataclass, field
from uuid import UUID

from prosody_core.ratings.columns import Marks
from prosody_core.ratings.tables import Problems
from prosody_core.text.encoding import WINDOWS
from scoring.models import Platform, Rating, Response
from scoring.records.batching import in_batches
from scoring.records.ratings.files import RatingsFile
from scoring.records.ratings.raters import find_rater


@dataclass(frozen=True)
class Change:
    """A rating that the import would append."""

    line: int
    response: UUID
    rater_key: str
    marks: Marks
    earlier: Rating | None
    """The same rater's latest rating of the response."""
    behind_blind: bool
    """They have rated it blind, and that rating would still be the one that counts."""

    @property
    def values(self) -> dict[str, float | None]:
        """A subscore that the file leaves out keeps its earlier value."""
        return {**(self.earlier.values if self.earlier else {}), **self.marks.values}

    @property
    def note(self) -> str:
        return self.marks.note or (self.earlier.note if self.earlier else "")

    @property
    def before(self) -> str:
        return self._differences(self.earlier.values, "the earlier note") if self.earlier else ""

    @property
    def after(self) -> str:
        return self._differences(self.values, "a new note")

    def _differences(self, values: dict[str, float | None], note: str) -> str:
        assert self.earlier
        old, show = self.earlier.values, self.earlier.scale.show
        differing = {name: value for name, value in values.items() if old[name] != self.values[name]}
        parts = [f"{name} {'none' if value is None else show(value)}" for name, value in differing.items()]
        return ", ".join(parts + [note] * (self.note != self.earlier.note))


@dataclass
class Preview:
    file: RatingsFile
    problems: Problems
    known_raters: list[str]
    new_raters: list[str]
    changes: list[Change] = field(default_factory=list)
    unchanged: int = 0
    changed_groups: Counter[str] = field(default_factory=Counter)
    """For each group, how many responses already have another value of it."""

    @property
    def replacements(self) -> list[Change]:
        return [change for change in self.changes if change.earlier]

    @property
    def sentences(self) -> list[str]:
        reading, replaced = self.file.reading, len(self.replacements)
        given = [marks.values["delivery"] for entry in self.file.entries.values() for marks in entry.marks.values()]
        behind_blind = sum(change.behind_blind for change in self.changes)
        said = [f"{reading.name} was read as {reading.format}."]
        if reading.format == WINDOWS:
            said.append('If a name below looks wrong, it is in another encoding: save it as "CSV UTF-8" or .xlsx.')
        lists = {
            "New raters": self.new_raters,
            "Raters who have rated before": self.known_raters,
            "Columns read as ratings": reading.rating_columns,
            "Columns not read": reading.unread_columns,
            "Groups given another value": [f"{name} ({count:,})" for name, count in self.changed_groups.items()],
        }
        said += [f"{label}: {', '.join(items)}." for label, items in lists.items() if items]
        if given:
            said.append(
                f"Ratings: {len(self.changes) - replaced:,} added, {replaced:,} changed, {self.unchanged:,} already "
                f"there. They run from {reading.scale.show(min(given))} to {reading.scale.show(max(given))}, on the "
                f"scale of {reading.scale}."
            )
        if replaced:
            said.append("A changed rating stays on record beside the new one.")
        if behind_blind:
            said.append(f"Where the rater's blind rating still counts for evidence and training: {behind_blind:,}.")
        if reading.unrated_rows:
            said.append(f"Rows with no rating, passed over: {reading.unrated_rows:,}.")
        return said


def preview_import(platform: Platform, file: RatingsFile) -> Preview:
    raters = {key: find_rater(platform, name) for key, name in file.raters.items()}
    rater_ids = {key: rater.pk for key, rater in raters.items() if rater}
    preview = Preview(
        file,
        list(file.problems),
        known_raters=[str(rater) for rater in raters.values() if rater],
        new_raters=[name for key, name in file.raters.items() if key not in rater_ids],
    )
    for batch in in_batches(file.entries):
        stored = Rating.objects.filter(response__in=batch).on_scale(file.reading.scale).standing().order_by("pk")
        latest: dict[tuple[UUID, int | None], Rating] = {(each.response_id, each.rater_id): each for each in stored}
        blind = {(each.response_id, each.rater_id) for each in stored if each.blind}
        groups = dict(Response.objects.filter(pk__in=batch).values_list("pk", "groups"))
        for response in batch:
            entry, before = file.entries[response], groups.get(response, {})
            preview.changed_groups.update(name for name, new in entry.groups.items() if before.get(name, new) != new)
            for key, marks in entry.marks.items():
                pair = response, rater_ids.get(key)
                _consider(preview, Change(entry.line, response, key, marks, latest.get(pair), pair in blind))
    preview.problems.sort()
    return preview


def _consider(preview: Preview, change: Change) -> None:
    earlier, rater = change.earlier, change.marks.rater
    if earlier and (change.values, change.note) == (earlier.values, earlier.note):
        preview.unchanged += 1
    elif earlier and change.marks.is_placeholder and change.values != earlier.values:
        problem = (
            f"an earlier file gave this response another rating by {rater!r}, and this one does not say who that is; "
            "give the rater's name, or undo the earlier import"
        )
        preview.problems.append((change.line, problem))
    else:
        preview.changes.append(change)
