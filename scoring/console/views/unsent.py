"""The page that offers to send a form again, once its user has logged in."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from scoring.console.pages import show_plain
from scoring.console.submissions import find_unsent, page_above


def unsent(request: HttpRequest, name: str) -> HttpResponse:
    """Nothing is sent unasked, because whoever has logged in may not be the person who filled in the form."""
    form = find_unsent(request, name)
    if form is None:
        return redirect("admin:index")
    shown = [(name, value) for name, value in form["fields"] if value and "-" not in name]  # Those with one are hidden.
    return show_plain(request, "unsent", "Not sent yet", **form, shown=shown, back=page_above(form["action"]))
