"""Training, judging, activating and applying a platform's models. A route with no `model_id` is the default's."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from prosody_core.errors import InputError
from prosody_core.evaluation.evidence import BASES, TRAINING
from prosody_core.evaluation.report import render_report
from scoring.console.access import PlatformRequest
from scoring.console.forms import TrainingForm
from scoring.console.pages import go, newest_first, posted, refusals_shown, show
from scoring.modelling import activation, rescoring, runs
from scoring.modelling.comparison import compare
from scoring.modelling.evidence import model_evidence
from scoring.modelling.models import Run
from scoring.modelling.stored import load_model
from scoring.models import StoredModel

ACTIVATIONS_SHOWN = 20
UNFINISHED = (Run.Status.QUEUED, Run.Status.RUNNING)


def index(request: PlatformRequest) -> HttpResponse:
    platform, form = request.platform, TrainingForm(**posted(request))
    if form.is_valid():
        with refusals_shown(request):
            run = runs.start_training(platform, user=request.user, name=form.cleaned_data["name"])
            return go(request, "run", run.pk)
    page = newest_first(request, platform.stored_models.defer("evidence"))
    activations = platform.activations.select_related("model", "previous").order_by("-pk")
    activations = activations.defer("model__data", "model__evidence", "previous__data", "previous__evidence")
    return show(
        request,
        "models",
        "Models",
        form=form,
        page=page,
        models=[_describe(request, stored) for stored in (*page.rows, None)],
        scale=platform.rating_scale,
        activations=activations[:ACTIVATIONS_SHOWN],
        undoable=activations.filter(rolled_back_at=None).first(),
    )


def _find(request: PlatformRequest, model_id: int | None) -> StoredModel | None:
    return None if model_id is None else request.platform.stored_models.get(pk=model_id)


def _describe(request: PlatformRequest, stored: StoredModel | None) -> dict[str, Any]:
    return {
        "stored": stored,
        "model": load_model(request.platform, stored),
        "key": stored.pk if stored else "default",
        "is_active": request.platform.active_model_id == (stored.pk if stored else None),
    }


def evidence(request: PlatformRequest, model_id: int | None) -> HttpResponse:
    stored = _find(request, model_id)
    bases = {basis: label for basis, label in BASES.items() if basis != TRAINING or (stored and stored.evidence)}
    basis = request.GET["basis"] if request.GET.get("basis") in bases else None
    context: dict[str, Any] = _describe(request, stored) | {"bases": bases, "basis": basis}
    try:
        found = model_evidence(request.platform, stored, basis)
    except InputError as error:
        context["refusal"] = str(error)
    else:
        if "download" in request.GET:
            headers = {"Content-Disposition": 'attachment; filename="evidence.html"'}
            return HttpResponse(render_report(found), headers=headers)
        context |= {"report": render_report(found, fragment=True), "basis": found.basis}
    return show(request, "evidence", f"Evidence on {context['model'].name}", **context)


def comparison(request: PlatformRequest, model_id: int | None) -> HttpResponse:
    stored = _find(request, model_id)
    context = _describe(request, stored)
    if request.method == "POST":
        with refusals_shown(request):
            activation.activate(request.platform, stored, user=request.user)
            messages.success(request, f"{context['model'].name} now scores new uploads. Rescore to update stored ones.")
            return go(request, "runs")
        return go(request, "models")
    try:
        context["comparison"] = compare(request.platform, stored)
    except InputError as error:
        context["refusal"] = str(error)
    return show(request, "comparison", f"What {context['model'].name} would change", **context)


@require_POST
def roll_back(request: PlatformRequest) -> HttpResponse:
    standing = request.platform.activations.filter(rolled_back_at=None).order_by("pk").last()
    with refusals_shown(request):
        # A second click, or a page left open, must not undo an activation that the admin was not looking at.
        if standing and str(standing.pk) != request.POST.get("activation"):
            raise InputError("The active model has changed since that page was opened. Nothing was rolled back.")
        restored = activation.roll_back(request.platform, user=request.user).previous or "The default model"
        messages.success(request, f"{restored} scores new uploads again. Rescore to update stored ones.")
        return go(request, "runs")
    return go(request, "models")


def run_list(request: PlatformRequest) -> HttpResponse:
    if request.method == "POST":
        run = runs.start_rescore(request.platform, user=request.user, dry_run="dry_run" in request.POST)
        return go(request, "run", run.pk)
    page = newest_first(request, request.platform.runs.all())
    rows = [(run, _report(run)) for run in page.rows]
    return show(request, "runs", "Rescoring and training", page=page, rows=rows, model=request.platform.load_model())


def run_detail(request: PlatformRequest, run_id: int) -> HttpResponse:
    run = request.platform.runs.get(pk=run_id)
    fitted = run.kind == Run.Kind.TRAIN and request.platform.stored_models.filter(name=run.report.get("model")).first()
    unfinished = run.status in UNFINISHED
    context = {"run": run, "report": _report(run), "fitted": fitted, "unfinished": unfinished}
    return show(request, "run", "Training" if run.kind == Run.Kind.TRAIN else "Rescoring", reload=unfinished, **context)


def _report(run: Run) -> list[str]:
    if run.kind == Run.Kind.RESCORE:
        return rescoring.describe(run)
    if "error" in run.report:
        return [run.report["error"]]
    return [f"Fitted {run.report['model']}."] if "model" in run.report else []
