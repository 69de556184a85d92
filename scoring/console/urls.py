"""Every route of the console. A page is for its platform's admins unless it says `raters=True`."""

from django.urls import URLPattern, include, path, register_converter

from scoring.console.access import View, for_operators, for_platform
from scoring.console.site import site
from scoring.console.views import (
    integration,
    modelling,
    operating,
    overview,
    ratings,
    reports,
    responses,
    reviewing,
    settings,
    sittings,
    takers,
    team,
    unsent,
)


class ModelConverter:
    """A stored model's number, or `default`."""

    regex = "[0-9]+|default"

    def to_python(self, value: str) -> int | None:
        return None if value == "default" else int(value)

    def to_url(self, value: int | str) -> str:
        return str(value)


register_converter(ModelConverter, "model")


def _page(route: str, view: View, name: str, *, raters: bool = False) -> URLPattern:
    return path(route, site.admin_view(for_platform(view, raters=raters)), name=name)


pages = [
    _page("", overview.overview, "overview", raters=True),
    _page("responses/", responses.index, "responses"),
    _page("responses/<uuid:response_id>/", responses.detail, "response", raters=True),
    _page("responses/<uuid:response_id>/audio/", responses.audio, "audio", raters=True),
    _page("responses/<uuid:response_id>/original/", responses.original, "original"),
    _page("responses/<uuid:response_id>/textgrid/", responses.textgrid, "textgrid"),
    _page("responses/<uuid:response_id>/override/", responses.override, "override"),
    _page("responses/<uuid:response_id>/erase/", responses.erase, "erase_response"),
    # Not for raters, who could upload a recording that they are about to rate, and see its score.
    _page("try/", responses.upload, "try"),
    _page("test-takers/", takers.index, "test_takers"),
    _page("test-takers/<int:test_taker_id>/", takers.detail, "test_taker"),
    _page("test-takers/<int:test_taker_id>/erase/", takers.erase, "erase_test_taker"),
    _page("sittings/", sittings.index, "sittings"),
    _page("sittings/export/", sittings.export, "export_sittings"),
    _page("sittings/<int:sitting_id>/", sittings.detail, "sitting"),
    _page("sittings/<int:sitting_id>/retry/", sittings.retry, "retry_sitting"),
    _page("sittings/<int:sitting_id>/report/", reports.on_sitting, "sitting_report"),
    _page("sittings/<int:sitting_id>/share/", reports.share, "share_sitting"),
    _page("responses/<uuid:response_id>/report/", reports.on_response, "response_report"),
    _page("levels/", sittings.edit_levels, "levels"),
    _page("levels/reset/", sittings.reset_levels, "reset_levels"),
    _page("review/", reviewing.index, "review", raters=True),
    _page("review/next/", reviewing.next_response, "next", raters=True),
    _page("review/<uuid:response_id>/", reviewing.rate, "rate", raters=True),
    _page("review/<uuid:response_id>/skip/", reviewing.skip, "skip", raters=True),
    _page("review/<uuid:response_id>/put-back/", reviewing.put_back, "put_back", raters=True),
    _page("ratings/", ratings.index, "ratings"),
    _page("ratings/<int:rating_id>/remove/", ratings.remove, "remove_rating"),
    _page("ratings/imports/<int:import_id>/", ratings.confirm_import, "import"),
    _page("ratings/imports/<int:import_id>/undo/", ratings.undo_import, "undo_import"),
    _page("models/", modelling.index, "models"),
    _page("models/roll-back/", modelling.roll_back, "roll_back"),
    _page("models/<model:model_id>/", modelling.evidence, "evidence"),
    _page("models/<model:model_id>/compare/", modelling.comparison, "comparison"),
    _page("runs/", modelling.run_list, "runs"),
    _page("runs/<int:run_id>/", modelling.run_detail, "run"),
    _page("integration/", integration.index, "integration"),
    _page("integration/keys/", integration.issue_key, "issue_key"),
    _page("integration/keys/<int:key_id>/revoke/", integration.revoke_key, "revoke_key"),
    _page("integration/webhooks/", integration.add_webhook, "add_webhook"),
    _page("integration/webhooks/<uuid:endpoint_id>/", integration.deliveries, "deliveries"),
    _page("integration/webhooks/<uuid:endpoint_id>/remove/", integration.remove_webhook, "remove_webhook"),
    _page("integration/webhooks/<uuid:endpoint_id>/replay/", integration.replay_deliveries, "replay"),
    _page(
        "integration/webhooks/<uuid:endpoint_id>/replay/<uuid:delivery_id>/", integration.replay_deliveries, "replay"
    ),
    _page("settings/", settings.index, "settings"),
    _page("team/", team.index, "team"),
    _page("team/<int:membership_id>/", team.change_member, "member"),
    _page("team/<int:membership_id>/password/", team.reset_password, "member_password"),
    _page("team/former/<int:former_id>/", team.restore_member, "restore_member"),
]

operator_pages = [
    path(route, site.admin_view(for_operators(view)), name=name)
    for route, view, name in (
        ("scoring/platform/", operating.platforms, "platforms"),
        ("scoring/platform/add/", operating.edit_platform, "add_platform"),
        ("scoring/platform/<int:platform_id>/change/", operating.edit_platform, "platform"),
        ("auth/user/", operating.login_list, "logins"),
        ("auth/user/add/", operating.edit_login, "add_login"),
        ("auth/user/unlock/", operating.unlock, "unlock_address"),
        ("auth/user/<int:user_id>/change/", operating.edit_login, "login_settings"),
        ("auth/user/<int:user_id>/password/", operating.login_password, "login_password"),
        ("auth/user/<int:user_id>/unlock/", operating.unlock, "unlock_login"),
        ("auth/user/<int:user_id>/delete/", operating.delete_login, "delete_login"),
    )
]

urlpatterns = [
    path("platforms/<int:platform_id>/", include((pages, "console"))),
    path("", include((operator_pages, "operator"))),
    path("unsent/<slug:name>/", site.admin_view(unsent.unsent), name="unsent"),
    path("", site.urls),
]
