"""A platform's ratings."""

from django.db.models import Exists, OuterRef

from scoring.models import Platform, Rating
from scoring.models.ratings import Ratings


def every_rating(platform: Platform) -> Ratings:
    # With a join instead, SQLite starts from the platform's responses, which far outnumber the ratings.
    return Rating.objects.filter(Exists(platform.responses.filter(pk=OuterRef("response"))))


def counted_ratings(platform: Platform) -> Ratings:
    """One for each rater and response, on the scale that the platform now uses."""
    return every_rating(platform).on_scale(platform.rating_scale).counted()
