"""The forms for platforms, logins and roles."""

from typing import Any

from django import forms
from django.contrib.auth.forms import (
    BaseUserCreationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
    UsernameField,
)
from django.contrib.auth.models import User

from scoring.console.merging import MergingForm
from scoring.console.models import Membership
from scoring.models import Platform

PASSWORD_HINT = "At least 8 characters, not all digits, and not a common password."
NAME_TAKEN = "A login with this name already exists."


def _reword(form: forms.BaseForm, password: str, repeated: str) -> None:
    form.fields[password].help_text = PASSWORD_HINT
    form.fields[repeated].label, form.fields[repeated].help_text = "The same again", ""


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Membership.Role.choices)


class NewLoginForm(UserCreationForm):
    class Meta(BaseUserCreationForm.Meta):
        labels = {"username": "Name"}
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.instance.is_staff = True  # The console is all that a login is for.
        self.fields["username"].widget.attrs.pop("autofocus", None)
        _reword(self, "password1", "password2")

    def clean_username(self) -> str:
        try:
            return super().clean_username()
        except forms.ValidationError:
            raise forms.ValidationError(NAME_TAKEN) from None


class NewMemberForm(NewLoginForm):
    role = RoleForm.base_fields["role"]


class NewPasswordForm(SetPasswordForm):
    def __init__(self, user: User, **options: Any) -> None:
        super().__init__(user, **options)
        _reword(self, "new_password1", "new_password2")


class OwnPasswordForm(NewPasswordForm, PasswordChangeForm):
    pass


class LoginSettingsForm(MergingForm):
    class Meta:
        model = User
        fields = ("username", "email", "is_active", "is_superuser")
        field_classes = {"username": UsernameField}
        labels = {"username": "Name", "is_active": "Can log in", "is_superuser": "Operator"}
        help_texts = NewLoginForm.Meta.help_texts | {
            "is_active": "Untick it to shut someone out and keep their roles.",
            "is_superuser": "An operator is an admin of every platform, and manages platforms and logins.",
        }
        error_messages = {"username": {"unique": NAME_TAKEN}}

    def clean(self) -> None:
        super().clean()
        if not (self.cleaned_data["is_active"] and self.cleaned_data["is_superuser"]):
            check_not_last_operator(self.instance)


def check_not_last_operator(user: User) -> None:
    """Call it in a transaction: the lock keeps two operators from demoting each other at the same moment."""
    operators = User.objects.select_for_update().filter(is_superuser=True, is_active=True).order_by("pk")
    if list(operators) == [user]:
        raise forms.ValidationError("This is the only operator. Make someone else an operator first.")


class PlatformForm(MergingForm):
    class Meta:
        model = Platform
        fields = ("name", "requests_per_minute", "audio_retention_days", "allow_sensitive_classifiers")
        labels = {"requests_per_minute": "API requests a minute", "audio_retention_days": "Days to keep audio"}


class _Roles(forms.BaseInlineFormSet):
    def get_unique_error_message(self, unique_check: Any) -> str:
        return "A login can have only one role on a platform."


def _roles(owner: type[Platform | User], other: str) -> type[forms.BaseInlineFormSet]:
    options: dict[str, Any] = {"labels": {"user": "Login"}, "extra": 1, "can_delete_extra": False}
    return forms.inlineformset_factory(owner, Membership, MergingForm, _Roles, fields=(other, "role"), **options)


PlatformRoles, LoginRoles = _roles(Platform, "user"), _roles(User, "platform")
