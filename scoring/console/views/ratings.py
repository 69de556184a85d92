"""A platform's ratings from every source, and importing them."""

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from prosody_core.errors import InputError
from scoring.console.access import PlatformRequest
from scoring.console.forms import ImportForm
from scoring.console.pages import go, newest_first, posted, show
from scoring.modelling.rated import every_rating, rating_scale
from scoring.modelling.ratings import import_ratings


def index(request: PlatformRequest) -> HttpResponse:
    form = ImportForm(**posted(request))
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            summary = import_ratings(request.platform, file.read(), name=file.name, rater=form.cleaned_data["rater"])
        except InputError as error:
            form.add_error(None, f"Nothing was imported. {error}")
        else:
            messages.success(request, str(summary))
            return go(request, "ratings")
    rows = every_rating(request.platform).prefetch_related("response__test_taker")
    page = newest_first(request, rows)
    return show(request, "ratings", "Ratings", form=form, page=page, scale=rating_scale(request.platform))


@require_POST
def remove(request: PlatformRequest, rating_id: int) -> HttpResponse:
    every_rating(request.platform).get(pk=rating_id).delete()
    messages.success(request, "The rating is removed.")
    return go(request, "ratings")
