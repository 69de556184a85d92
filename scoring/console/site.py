"""The admin site: logging in, and the operator's forms for platforms and logins."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, URLResolver, reverse

from scoring.console.access import platforms_of
from scoring.console.models import Membership
from scoring.models import Platform


class ConsoleSite(admin.AdminSite):
    site_title = site_header = "Prosodist"
    site_url = None
    enable_nav_sidebar = False

    def get_urls(self) -> list[URLResolver | URLPattern]:
        # These two look records up by model name, knowing nothing of platforms.
        return [url for url in super().get_urls() if getattr(url, "name", "") not in ("autocomplete", "view_on_site")]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        platforms = platforms_of(cast(User, request.user)) if self.has_permission(request) else None
        return super().each_context(request) | {"platforms": platforms}

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        if platform := platforms_of(cast(User, request.user)).first():
            return redirect("console:overview", platform.pk)
        return render(request, "console/no_platform.html", self.each_context(request) | {"title": "No platform yet"})


site = ConsoleSite(name="admin")


class OperatorsOnly:
    """Django's permissions are by table, so any of them would reach across platforms."""

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = has_module_permission


class MembershipInline(admin.TabularInline):
    model = Membership
    extra = 1
    verbose_name, verbose_name_plural = "role", "Roles"


@admin.register(Platform, site=site)
class PlatformAdmin(OperatorsOnly, admin.ModelAdmin):
    fields = ("name", "requests_per_minute", "audio_retention_days", "allow_sensitive_classifiers")
    list_display = (*fields, "created_at")
    search_fields = ("name",)
    inlines = (MembershipInline,)
    actions = None

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Platform, form: ModelForm, change: bool) -> None:
        obj.save(update_fields=form.changed_data if change else None)  # a whole save could undo an activation

    def response_add(self, request: HttpRequest, obj: Platform, post_url_continue: str | None = None) -> HttpResponse:
        if "_save" in request.POST and "_popup" not in request.POST:
            return redirect(reverse("console:integration", args=[obj.pk]))
        return super().response_add(request, obj, post_url_continue)


@admin.register(User, site=site)
class LoginAdmin(OperatorsOnly, UserAdmin):
    add_fieldsets = ((None, {"fields": ("username", "password1", "password2")}),)
    fieldsets = ((None, {"fields": ("username", "password", "email", "is_active", "is_superuser")}),)
    list_display = ("username", "email", "is_active", "is_superuser", "last_login")
    list_filter = ()
    inlines = (MembershipInline,)
    actions = None

    def save_model(self, request: HttpRequest, obj: User, form: ModelForm, change: bool) -> None:
        obj.is_staff = True  # the console is all that a login is for
        obj.save()
