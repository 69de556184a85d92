import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def list_seen_test_takers(apps: Any, schema_editor: Any) -> None:
    """Each model records the newest rating that it could have been fitted on."""
    Seen, Rating = apps.get_model("scoring", "SeenTestTaker"), apps.get_model("scoring", "Rating")
    for model in apps.get_model("scoring", "StoredModel").objects.defer("data", "evidence"):
        newest = json.loads(bytes(model.data)).get("training", {}).get("newest_rating", 0)
        rated = Rating.objects.filter(response__platform=model.platform_id, pk__lte=newest)
        seen = rated.values_list("response__test_taker", flat=True).distinct()
        Seen.objects.bulk_create((Seen(model=model, test_taker_id=pk) for pk in seen), 500)
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()  # The index cannot be made while checks are pending.


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0005_raters_and_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="SeenTestTaker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scoring.storedmodel",
                    ),
                ),
                (
                    "test_taker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scoring.testtaker"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("model", "test_taker"), name="seen_once_by_a_model")],
            },
        ),
        migrations.RunPython(list_seen_test_takers, migrations.RunPython.noop),
    ]
