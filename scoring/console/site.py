"""What the console keeps of Django's admin site: logging in and out, and changing one's own password."""

from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, URLResolver

from scoring.console import logins
from scoring.console.access import platforms_of
from scoring.console.account_forms import OwnPasswordForm

_ROUTES_KEPT = ("index", "login", "logout", "password_change")


class ConsoleSite(admin.AdminSite):
    site_title = site_header = "Prosodist"
    site_url = None
    enable_nav_sidebar = False
    login_form = logins.LoginForm
    login_template = "console/account/login.html"
    logout_template = "console/account/logged_out.html"

    def get_urls(self) -> list[URLResolver | URLPattern]:
        return [url for url in super().get_urls() if getattr(url, "name", "") in _ROUTES_KEPT]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        platforms = platforms_of(cast(User, request.user)) if self.has_permission(request) else None
        return super().each_context(request) | {"platforms": platforms}

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        if platform := platforms_of(cast(User, request.user)).first():
            return redirect("console:overview", platform.pk)
        return render(request, "console/no_platform.html", self.each_context(request) | {"title": "No platform yet"})

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        page = super().login(request, extra_context)
        form = getattr(page, "context_data", {}).get("form")
        if form and form.has_error(NON_FIELD_ERRORS, "locked"):
            page.status_code, page["Retry-After"] = 429, logins.WINDOW.seconds
        return page

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        form = OwnPasswordForm(cast(User, request.user), data=request.POST or None)
        if form.is_valid():
            update_session_auth_hash(request, form.save())
            messages.success(request, "Your password is changed, and your other devices are logged out.")
            return redirect("admin:index")
        context = self.each_context(request) | {"title": "Your password", "form": form}
        return render(request, "console/account/password.html", context)


site = ConsoleSite(name="admin")
