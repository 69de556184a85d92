"""A platform's ratings from every source, and importing them."""

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from prosody_core.errors import InputError
from scoring.console.access import PlatformRequest
from scoring.console.pages import go, newest_first, posted, refusals_shown, show
from scoring.console.rating_forms import ImportForm
from scoring.records.ratings import imports
from scoring.records.ratings.files import read_ratings_file
from scoring.records.ratings.previews import preview_import
from scoring.records.ratings.queries import every_rating
from scoring.records.ratings.writes import set_withdrawn

IMPORTS_SHOWN = 20


def index(request: PlatformRequest) -> HttpResponse:
    platform, form, refused = request.platform, ImportForm(**posted(request)), None
    if form.is_valid():
        upload = form.cleaned_data["file"]
        try:
            file = read_ratings_file(platform, upload.read(), name=upload.name, rater=form.cleaned_data["rater"])
            refused = preview_import(platform, file)
            if not refused.problems:
                return go(request, "import", imports.hold_import(platform, file, author=request.user.get_username()).pk)
        except InputError as error:
            refused = None
            form.add_error(None, f"Nothing was imported. {error}")
    rows = every_rating(platform).with_standing().prefetch_related("response__test_taker", "rater__user")
    done = platform.rating_imports.exclude(imported_at=None).order_by("-pk")[:IMPORTS_SHOWN]
    return show(
        request, "ratings", "Ratings", form=form, refused=refused, imports=done, page=newest_first(request, rows)
    )


def confirm_import(request: PlatformRequest, import_id: int) -> HttpResponse:
    """Shows the preview, and on POST imports or discards the file."""
    held = request.platform.rating_imports.get(pk=import_id)
    if held.imported_at:
        messages.info(request, "That file has already been imported.")
        return go(request, "ratings")
    if "discard" in request.POST:
        request.platform.rating_imports.filter(pk=import_id, imported_at=None).delete()
        messages.info(request, "Nothing was imported.")
        return go(request, "ratings")
    preview = preview_import(request.platform, imports.held_file(held))
    if request.method != "POST":
        return show(request, "import", "Import these ratings?", preview=preview)
    with refusals_shown(request):
        record = imports.apply_import(request.platform, preview, held=held)
        messages.success(request, f"Imported: {record.added:,} added. You can undo it below.")
    return go(request, "ratings")


@require_POST
def undo_import(request: PlatformRequest, import_id: int) -> HttpResponse:
    with refusals_shown(request):
        removed = imports.undo_import(request.platform.rating_imports.get(pk=import_id))
        messages.success(request, f"The import is undone. Ratings removed: {removed:,}.")
    return go(request, "ratings")


@require_POST
def remove(request: PlatformRequest, rating_id: int) -> HttpResponse:
    restores = "restore" in request.POST
    set_withdrawn(every_rating(request.platform).get(pk=rating_id), not restores)
    messages.success(
        request, "The rating is restored." if restores else "The rating is withdrawn, and stays on record."
    )
    return go(request, "ratings")
