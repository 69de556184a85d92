"""Importing a file of ratings, all of it or none, and undoing that."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from prosody_core.errors import InputError
from prosody_core.model.scores import SUBSCORES
from prosody_core.ratings.rated import RatingScale
from scoring.models import ImportedResponse, Platform, Rating, RatingImport, Response
from scoring.records.batching import BATCH, in_batches
from scoring.records.ratings.files import Entry, RatingsFile, Reading
from scoring.records.ratings.previews import Preview
from scoring.records.ratings.queries import every_rating
from scoring.records.ratings.raters import find_or_add_rater
from scoring.records.ratings.writes import append_ratings, lock_existing, new_rating

PREVIEW_KEPT = timedelta(days=1)

Groups = dict[str, str]


def hold_import(platform: Platform, file: RatingsFile, *, author: str) -> RatingImport:
    """Keep what was read, so that the console can show its preview and import it on a later request."""
    platform.rating_imports.filter(imported_at=None, created_at__lt=timezone.now() - PREVIEW_KEPT).delete()
    rows = [ImportedResponse(response_id=pk, entry=msgspec.to_builtins(entry)) for pk, entry in file.entries.items()]
    with transaction.atomic():
        _lock(file)
        held = platform.rating_imports.create(author=author, reading=asdict(file.reading))
        for row in rows:
            row.rating_import = held
        ImportedResponse.objects.bulk_create(rows, BATCH)
    return held


def held_file(held: RatingImport) -> RatingsFile:
    """Without the responses that have been erased since."""
    rows = held.responses.filter(entry__isnull=False).order_by("pk").values_list("response", "entry")
    entries = {pk: msgspec.convert(entry, Entry) for pk, entry in rows}
    raters = {key: marks.rater for entry in reversed(entries.values()) for key, marks in entry.marks.items()}
    return RatingsFile(msgspec.convert(held.reading, Reading), entries, raters=dict(sorted(raters.items())))


def apply_import(platform: Platform, preview: Preview, *, held: RatingImport | None = None) -> RatingImport:
    """Do what the preview says. A file that was not `held` makes its scale the platform's. Raises `InputError`."""
    file, scale = preview.file, preview.file.reading.scale
    if preview.problems:
        raise InputError(f"Nothing was imported: {len(preview.problems):,} of the rows must be corrected first.")
    if held and scale != platform.rating_scale:
        raise InputError(f"The scale is now {platform.rating_scale}. Nothing was imported: choose the file again.")
    ratings = [
        new_rating(scale, response_id=each.response, rater_name=each.marks.rater, note=each.note, **each.values)
        for each in preview.changes
    ]
    with transaction.atomic():
        _lock(file)
        record = held or platform.rating_imports.create(reading=asdict(file.reading))
        previous_scale = asdict(platform.rating_scale) if scale != platform.rating_scale else None
        done = {"imported_at": timezone.now(), "added": len(ratings), "previous_scale": previous_scale}
        if not RatingImport.objects.filter(pk=record.pk, imported_at=None).update(**done):
            raise InputError("That file has already been imported.")
        raters = {key: find_or_add_rater(platform, file.raters[key]) for key in sorted(file.raters)}
        for rating, change in zip(ratings, preview.changes, strict=True):
            rating.rater, rating.rating_import, rating.source = raters[change.rater_key], record, Rating.Source.CSV
        append_ratings(ratings)
        record.responses.all().delete()
        _set_groups(record, {pk: entry.groups for pk, entry in file.entries.items() if entry.groups})
        if previous_scale:
            platform.set_rating_scale(scale)
    record.refresh_from_db()
    return record


@transaction.atomic
def undo_import(record: RatingImport) -> int:
    """Remove its ratings and new raters, and put back the groups and scale that it changed. Returns how many ratings.

    A group that has been set again since stays, and so does a scale that other ratings are on. Raises `InputError`.
    """
    platform, changes = record.platform, dict(record.responses.values_list("response", "changed_groups"))
    try:
        lock_existing({*changes, *record.ratings.values_list("response", flat=True)})
    except Response.DoesNotExist:
        raise InputError("One of its responses has just been erased. Try again.") from None
    standing = RatingImport.objects.filter(pk=record.pk, imported_at__isnull=False, undone_at=None)
    if not standing.update(undone_at=timezone.now()):
        raise InputError(f"{record} has not been carried out, or has already been undone.")
    _check_nothing_builds_on(record)
    raters = list(record.ratings.values_list("rater", flat=True).distinct())
    removed, _ = record.ratings.all().delete()
    platform.raters.filter(pk__in=raters, ratings=None).delete()
    restored = {}
    for pk, groups in _groups_of(changes).items():
        undone = {name: before for name, (before, after) in changes[pk].items() if groups.get(name) == after}
        restored[pk] = {name: value for name, value in (groups | undone).items() if value is not None}
    _store_groups(restored)
    record.responses.all().delete()
    scale = RatingScale(**record.reading["scale"])
    if record.previous_scale and platform.rating_scale == scale:
        since = every_rating(platform).on_scale(scale).filter(created_at__gte=record.created_at)
        if not since.exists():
            platform.set_rating_scale(RatingScale(**record.previous_scale))
    return removed


def _check_nothing_builds_on(record: RatingImport) -> None:
    """A later file's rating takes over the subscores and the note that it leaves out, so those would stay behind."""
    repeated = Q(note=OuterRef("note"), note__gt="")
    for name in SUBSCORES:
        repeated |= Q(**{name: OuterRef(name)})
    ours = record.ratings.filter(repeated, response=OuterRef("response"), rater=OuterRef("rater"))
    later = Rating.objects.filter(rating_import__platform=record.platform_id).exclude(rating_import=record)
    if newest := later.filter(Exists(ours.filter(pk__lt=OuterRef("pk")))).order_by("pk").last():
        raise InputError(f"{newest.rating_import} repeats subscores or notes from this import. Undo that one first.")


def _lock(file: RatingsFile) -> None:
    try:
        lock_existing(file.entries)
    except Response.DoesNotExist:
        raise InputError(f"A response in {file.reading.name} has just been erased. Read the file again.") from None


def _set_groups(record: RatingImport, stated: Mapping[UUID, Groups]) -> None:
    merged, rows = {}, []
    for pk, groups in _groups_of(stated).items():
        if changed := {name: (groups.get(name), new) for name, new in stated[pk].items() if groups.get(name) != new}:
            merged[pk] = groups | stated[pk]
            rows.append(ImportedResponse(rating_import=record, response_id=pk, changed_groups=changed))
    ImportedResponse.objects.bulk_create(rows, BATCH)
    _store_groups(merged)


def _groups_of(responses: Mapping[UUID, object]) -> dict[UUID, Groups]:
    found = (Response.objects.filter(pk__in=batch).values_list("pk", "groups") for batch in in_batches(responses))
    return {pk: groups for rows in found for pk, groups in rows}


def _store_groups(by_response: Mapping[UUID, Groups]) -> None:
    """Most responses share their groups with many others, and are updated together."""
    alike = defaultdict(list)
    for pk, groups in by_response.items():
        alike[json.dumps(groups)].append(pk)
    for text, responses in alike.items():
        for batch in in_batches(responses):
            Response.objects.filter(pk__in=batch).update(groups=json.loads(text), updated_at=timezone.now())
