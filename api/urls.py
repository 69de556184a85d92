from django.urls import include, path, re_path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularSwaggerView

from api import problems, schema
from api.views import downloads, ratings, reports, responses, sittings, takers, webhooks

version_1 = [
    path("responses/", responses.Responses.as_view()),
    path("responses/<uuid:id>/", responses.OneResponse.as_view(), name="response"),
    path("responses/<uuid:id>/scores/", responses.ScoreHistory.as_view()),
    path("responses/<uuid:id>/ratings/", ratings.Ratings.as_view()),
    path("responses/<uuid:id>/audio/", downloads.Audio.as_view()),
    path("responses/<uuid:id>/textgrid/", downloads.TextGrid.as_view()),
    path("responses/<uuid:id>/report/", reports.ResponseReport.as_view()),
    path("responses/<uuid:id>/report/links/", reports.ResponseReportLinks.as_view()),
    path("exports/responses.csv", downloads.CsvExport.as_view()),
    path("exports/responses.jsonl", downloads.JsonLinesExport.as_view()),
    path("exports/sittings.csv", sittings.SittingsCsv.as_view()),
    path("exports/sittings.jsonl", sittings.SittingsJsonLines.as_view()),
    path("test-takers/", takers.TestTakers.as_view()),
    path("test-takers/<path:id>/", takers.OneTestTaker.as_view()),
    path("sittings/", sittings.Sittings.as_view()),
    path("sittings/finalise/", sittings.FinaliseSitting.as_view()),
    path("sittings/<int:id>/", sittings.OneSitting.as_view()),
    path("sittings/<int:id>/retry/", sittings.RetrySitting.as_view()),
    path("sittings/<int:id>/report/", reports.SittingReport.as_view()),
    path("sittings/<int:id>/report/links/", reports.SittingReportLinks.as_view()),
    path("levels/", sittings.ActiveLevels.as_view()),
    path("webhooks/", webhooks.Webhooks.as_view()),
    path("webhooks/<uuid:id>/", webhooks.OneWebhook.as_view()),
    path("webhooks/<uuid:id>/replay/", webhooks.ReplayUndelivered.as_view()),
    path("webhooks/<uuid:id>/deliveries/", webhooks.Deliveries.as_view()),
    path("webhooks/<uuid:id>/deliveries/<uuid:delivery_id>/replay/", webhooks.ReplayDelivery.as_view()),
]

urlpatterns = [
    path("api/v1/", include(version_1)),
    path("api/schema/", schema.serve, name="schema"),
    path("api/docs/", SpectacularSwaggerView.as_view(url_name="schema", title="Prosodist API")),
    re_path("^api/v1/", problems.no_such_route),
    path("reports/<str:token>/", reports.open_link, name="report"),
    path("admin/", include("scoring.console.urls")),
    path("", RedirectView.as_view(url="/admin/")),
]

handler400 = problems.bad_request
handler404 = problems.page_not_found
handler500 = problems.server_error
