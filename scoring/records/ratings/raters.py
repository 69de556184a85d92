"""Which rater a login or a name stands for.

A name keeps meaning the rater that it first meant, until a renamed login's old name is given to another login. A login
never takes over an existing rater, whatever it is called.
"""

from collections import Counter

from django.contrib.auth.models import User
from django.db.models import Q

from prosody_core.ratings.tables import identity
from scoring.models import Platform, Rater

_LONGEST_KEY = 255


def name_key(name: str) -> str:
    return identity(name)[:_LONGEST_KEY]


def rater_of_login(platform: Platform, user: User) -> Rater:
    name = user.get_username()
    key = None if platform.raters.filter(key=name_key(name)).exists() else name_key(name)
    return platform.raters.get_or_create(user=user, defaults={"name": name, "key": key})[0]


def find_rater(platform: Platform, name: str) -> Rater | None:
    """The rater whom the API or a file means by this name, if they have rated before."""
    rater = platform.raters.filter(key=name_key(name)).select_related("user").first()
    if rater and name_key(str(rater)) == rater.key:
        return rater
    login = _login_called(platform, name)
    return platform.raters.filter(user=login).first() if login else rater


def find_or_add_rater(platform: Platform, name: str) -> Rater:
    if rater := find_rater(platform, name):
        return rater
    if login := _login_called(platform, name):
        return rater_of_login(platform, login)
    return platform.raters.get_or_create(key=name_key(name), defaults={"name": " ".join(name.split())})[0]


def distinct_names(platform: Platform) -> dict[int, str]:
    """Each rater's present name, numbered where an earlier rater has the same."""
    seen: Counter[str] = Counter()
    names = {}
    for rater in platform.raters.select_related("user").order_by("pk"):
        name = str(rater)
        seen[name] += 1
        while seen[name] > 1:
            name = f"{name} ({seen[name]})"
            seen[name] += 1
        names[rater.pk] = name
    return names


def _login_called(platform: Platform, name: str) -> User | None:
    logins = User.objects.filter(Q(memberships__platform=platform) | Q(raters__platform=platform)).order_by("pk")
    return next((user for user in logins if name_key(user.get_username()) == name_key(name)), None)
