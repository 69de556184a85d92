"""Ratings become append-only, and belong to a rater. Every rating keeps its id, its values and the name that it had."""

import unicodedata
from collections import defaultdict
from typing import Any

import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

BATCH = 500


def name_key(name: str) -> str:
    """A copy of the rule at the time, which must not follow later changes."""
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split()).rstrip(".")[:255]


def add_raters(apps: Any, schema_editor: Any) -> None:
    """One rater for each login, and one for each other name."""
    Rating, Rater = apps.get_model("scoring", "Rating"), apps.get_model("scoring", "Rater")
    users = apps.get_model(settings.AUTH_USER_MODEL).objects.in_bulk()
    by_login, by_name, first_names = defaultdict(list), defaultdict(list), dict[tuple, str]()
    logins_called, first_times = defaultdict[tuple, list[int]](list), dict[tuple, Any]()
    rows = Rating.objects.order_by("pk").values_list("pk", "response__platform", "user", "rater_name", "created_at")
    last = 0
    while batch := list(rows.filter(pk__gt=last)[: 20 * BATCH]):
        last = batch[-1][0]
        for pk, platform, user, name, created_at in batch:
            key = platform, name_key(name)
            if user:
                by_login[platform, user].append(pk)
                if user not in logins_called[key]:
                    logins_called[key].append(user)
            else:
                by_name[key].append(pk)
                first_names.setdefault(key, " ".join(name.split()))
                first_times[key] = min(created_at, first_times.get(key, created_at))
    for platform, user in apps.get_model("console", "Membership").objects.values_list("platform", "user"):
        logins_called[platform, name_key(users[user].username)].append(user)

    def assign(ratings: list[int], **rater: Any) -> None:
        added = Rater.objects.create(**rater)
        for start in range(0, len(ratings), BATCH):
            Rating.objects.filter(pk__in=ratings[start : start + BATCH]).update(rater=added)

    keys, taken = dict[tuple, str](), set()
    for key, ratings in by_name.items():
        # A login that is newer than the ratings under its name is someone else's.
        user = next((user for user in logins_called[key] if users[user].date_joined <= first_times[key]), None)
        if user:
            by_login[key[0], user] += ratings
        else:
            assign(ratings, platform_id=key[0], name=first_names[key], key=key[1])
            taken.add(key)
    for (platform, key), logins in logins_called.items():
        if logins and (platform, key) not in taken:
            keys.setdefault((platform, logins[0]), key)
    for (platform, user), ratings in by_login.items():
        assign(ratings, platform_id=platform, user_id=user, name=users[user].username, key=keys.get((platform, user)))
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()  # A table with checks pending cannot be altered.


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0004_keep_issued_results"),
        ("console", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint("rating", "one_rating_per_rater"),
        migrations.RenameField("rating", "rater", "rater_name"),
        migrations.AlterField("rating", "rater_name", models.CharField(max_length=150)),
        migrations.AddField(
            "platform",
            "rating_scale_name",
            models.CharField(
                blank=True,
                choices=[
                    ("", "The numbers below"),
                    ("ielts", "IELTS bands, 0 to 9"),
                    ("cefr", "CEFR levels, A1 to C2"),
                ],
                max_length=10,
                verbose_name="rating scale",
            ),
        ),
        migrations.CreateModel(
            "Rater",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150)),
                ("key", models.CharField(max_length=255, null=True)),
                (
                    "platform",
                    models.ForeignKey(
                        db_index=False, on_delete=models.CASCADE, related_name="raters", to="scoring.platform"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True, on_delete=models.SET_NULL, related_name="raters", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("platform", "key"), name="one_rater_per_name"),
                    models.UniqueConstraint(fields=("platform", "user"), name="one_rater_per_login"),
                ]
            },
        ),
        migrations.CreateModel(
            "RatingImport",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.CharField(blank=True, help_text="Empty for the command.", max_length=150)),
                ("reading", models.JSONField()),
                ("previous_scale", models.JSONField(null=True)),
                ("added", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("imported_at", models.DateTimeField(null=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "platform",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="rating_imports", to="scoring.platform"),
                ),
            ],
        ),
        migrations.CreateModel(
            "ImportedResponse",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("entry", models.JSONField(null=True)),
                ("changed_groups", models.JSONField(default=dict)),
                (
                    "rating_import",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="responses", to="scoring.ratingimport"),
                ),
                ("response", models.ForeignKey(on_delete=models.CASCADE, related_name="+", to="scoring.response")),
            ],
        ),
        migrations.AddField(
            "rating",
            "rater",
            models.ForeignKey(
                null=True, db_index=False, on_delete=models.PROTECT, related_name="ratings", to="scoring.rater"
            ),
        ),
        migrations.AddField(
            "rating",
            "rating_import",
            models.ForeignKey(null=True, on_delete=models.PROTECT, related_name="ratings", to="scoring.ratingimport"),
        ),
        migrations.AddField("rating", "scale_name", models.CharField(blank=True, max_length=10)),
        migrations.AddField(
            "rating",
            "queued_for",
            models.CharField(
                blank=True,
                choices=[
                    ("flagged", "Flagged"),
                    ("uncertain", "Uncertain"),
                    ("boundary", "Near a boundary"),
                    ("audit", "Random audit"),
                ],
                help_text="Empty if it was not queued.",
                max_length=9,
            ),
        ),
        migrations.AddField("rating", "withdrawn_at", models.DateTimeField(null=True)),
        migrations.RunPython(add_raters),
        migrations.AlterField(
            "rating", "rater", models.ForeignKey(on_delete=models.PROTECT, related_name="ratings", to="scoring.rater")
        ),
        migrations.RemoveField("rating", "user"),
        migrations.AddIndex("rating", models.Index(fields=["response", "rater"], name="rating_by_response")),
    ]
