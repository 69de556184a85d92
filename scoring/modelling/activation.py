"""Changing which model scores a platform's responses. Stored scores follow at the next rescoring."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.db import transaction
from django.utils import timezone

from prosody_core.errors import InputError
from scoring.modelling.models import Activation
from scoring.modelling.stored import load_model
from scoring.models import Platform, StoredModel


@transaction.atomic
def activate(platform: Platform, model: StoredModel | None, *, user: AbstractBaseUser | None = None) -> Activation:
    """Make `model`, or the default for None, the active one. Raises `InputError`."""
    _lock(platform)
    previous = platform.active_model
    if model == previous:
        raise InputError(f"{model or 'The default model'} is already active.")
    _switch(platform, model)
    return platform.activations.create(model=model, previous=previous, author=user.get_username() if user else "")


@transaction.atomic
def roll_back(platform: Platform, *, user: AbstractBaseUser | None = None) -> Activation:
    """Undo the latest activation that still stands, and return it. Raises `InputError`."""
    _lock(platform)
    activation = platform.activations.filter(rolled_back_at=None).order_by("pk").last()
    if activation is None:
        raise InputError("There is no activation to roll back.")
    _switch(platform, activation.previous)
    activation.rolled_back_at, activation.rolled_back_by = timezone.now(), user.get_username() if user else ""
    activation.save()
    return activation


def _lock(platform: Platform) -> None:
    platform.refresh_from_db(from_queryset=Platform.objects.select_for_update(no_key=True))


def _switch(platform: Platform, model: StoredModel | None) -> None:
    if not load_model(platform, model).reads():
        raise InputError(f"{model} was fitted on an earlier release's features and cannot score new uploads.")
    platform.active_model = model
    platform.save(update_fields=["active_model"])
