"""API keys. A request's `auth` is its platform."""

from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from scoring.models import ApiKey, Platform


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Platform]:
        scheme, _, key = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send your API key as `Authorization: Bearer KEY`.")
        found = ApiKey.find(key.strip())
        if found is None:
            raise AuthenticationFailed("The API key is unknown, expired or revoked.")
        return AnonymousUser(), found.platform

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
