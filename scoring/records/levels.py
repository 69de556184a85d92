"""Editing the names, descriptors and cuts of a platform's levels."""

from collections.abc import Sequence
from itertools import pairwise

from django.db import transaction
from django.utils import timezone

from prosody_core.errors import InputError
from scoring.models import Platform
from scoring.models.levels import Level, Levels, default_levels, edits_key

LONGEST_NAME = 50
LONGEST_DESCRIPTOR = 1000


def active_levels(platform: Platform) -> Levels:
    """Those of the scale on which new uploads are scored."""
    return platform.levels_of(platform.load_model().scale)


@transaction.atomic
def set_levels(platform: Platform, levels: Sequence[Level]) -> Levels:
    """Replace every level of the active scale. Raises `InputError`.

    New scores and open sittings follow at once, stored scores at the next rescoring, and finalised results never.
    """
    platform.refresh_from_db(from_queryset=Platform.objects.select_for_update(no_key=True))
    before = active_levels(platform)
    levels = sorted(levels, key=lambda each: each.level)
    if problem := _problem(levels, before):
        raise InputError(problem)
    names, cuts = tuple(each.name for each in levels), tuple(each.starts_at for each in levels[1:])
    descriptors = [each.descriptor for each in levels]
    platform.level_edits[edits_key(before.scale)] = {"cuts": cuts, "names": names, "descriptors": descriptors}
    if (names, cuts) != (before.names, before.scale.cuts):
        platform.levels_changed_at = timezone.now()
    platform.save(update_fields=["level_edits", "levels_changed_at"])
    return active_levels(platform)


def reset_levels(platform: Platform) -> Levels:
    """Go back to the active model's own cuts, and to the default wording."""
    return set_levels(platform, default_levels(platform.load_unedited_model().scale).levels)


def _problem(levels: Sequence[Level], present: Levels) -> str | None:
    scale, starts = present.scale, [each.starts_at for each in levels]
    if tuple(each.level for each in levels) != scale.levels:
        return f"Give each level of the active scale once: {', '.join(f'{level:g}' for level in scale.levels)}."
    if starts[0] != scale.low:
        return f"The lowest level must start at {scale.low:g}, the floor of the scale."
    if not all(lower < upper for lower, upper in pairwise(starts)) or starts[-1] > scale.high:
        return f"Each level must start above the one below it, and at {scale.high:g} at most."
    if len({each.name.casefold() for each in levels}) < len(levels):
        return "Each level needs a name of its own."
    return None
