"""Ratings as the first release stored them, carried through the migrations."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from scoring.console.models import Encounter
from scoring.models import Platform, Rating, SeenTestTaker
from scoring.records.ratings.raters import find_rater

RELEASED = [(app, "0001_initial") for app in ("scoring", "console", "modelling")]


@pytest.fixture
def released(transactional_db):
    """The first release's models, on its tables. Calling `released.upgrade()` migrates them."""
    latest = MigrationLoader(connection).graph.leaf_nodes()
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    targets = [*RELEASED, *(node for node in latest if node[0] not in dict(RELEASED))]
    apps = MigrationExecutor(connection).migrate(targets).apps
    apps.upgrade = lambda: MigrationExecutor(connection).migrate(latest)
    yield apps
    apps.upgrade()


def test_every_rating_is_kept_and_given_its_rater(released):
    def add(model, **fields):
        return released.get_model(model).objects.create(**fields)

    platform = add("scoring.Platform", name="Acme")
    responses = []
    for name in ("ana", "bo"):
        taker = add("scoring.TestTaker", platform=platform, external_id=name)
        sitting = add("scoring.Sitting", test_taker=taker)
        responses.append(add("scoring.Response", platform=platform, test_taker=taker, sitting=sitting))
    first, second = responses
    renamed, member = add("auth.User", username="kim-lee"), add("auth.User", username="lou")
    newcomer = add("auth.User", username="max", date_joined=timezone.now() + timedelta(hours=1))
    for user in (renamed, member, newcomer):
        add("console.Membership", platform=platform, user=user)
    given = [
        (first, "kim", renamed, "console", True),
        (first, "kim-lee", renamed, "console", False),
        (first, "Ann Lee", None, "csv", False),
        (second, "ann\N{NO-BREAK SPACE}lee", None, "api", True),
        (second, "Lou", None, "csv", False),
        (second, "max", None, "console", True),
    ]
    for mark, (response, rater, user, source, blind) in enumerate(given):
        fields = {"rater": rater, "user": user, "source": source, "blind": blind, "note": f"note {mark}"}
        add("scoring.Rating", response=response, delivery=mark, rhythm=1.5, scale_low=0, scale_high=10, **fields)
    add("console.Encounter", response=first, user=member)
    add("console.Encounter", response=first, user=renamed, saw_score=True)
    columns = ("pk", "response", "delivery", "rhythm", "scale_high", "source", "blind", "note", "created_at")
    before = list(released.get_model("scoring.Rating").objects.order_by("pk").values_list(*columns, "rater"))
    add(
        "scoring.StoredModel", platform=platform, name="own", data=b'{"training": {"newest_rating": %d}}' % before[2][0]
    )

    released.upgrade()
    ratings = Rating.objects.order_by("pk")
    assert list(ratings.values_list(*columns, "rater_name")) == before
    assert [(str(each.rater), each.rater.user_id) for each in ratings] == [
        *[("kim-lee", renamed.pk)] * 2,
        *[("Ann Lee", None)] * 2,
        ("lou", member.pk),
        ("max", None),
    ]
    assert list(ratings.counted().values_list("delivery", flat=True)) == [0, 2, 3, 4, 5]
    assert {find_rater(Platform.objects.get(), name).user_id for name in ("Kim", "kim-lee")} == {renamed.pk}
    assert list(Encounter.objects.order_by("pk").values_list("skipped", flat=True)) == [True, False]
    assert list(SeenTestTaker.objects.values_list("test_taker__external_id", flat=True)) == ["ana"]
