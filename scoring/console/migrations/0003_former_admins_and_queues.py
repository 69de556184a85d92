from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def mark_skips(apps: Any, schema_editor: Any) -> None:
    """Until now, an encounter without the score was a skip."""
    apps.get_model("console", "Encounter").objects.filter(saw_score=False).update(skipped=True)


class Migration(migrations.Migration):
    dependencies = [
        ("console", "0002_submissions_and_former_members"),
        ("scoring", "0005_raters_and_imports"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="encounter",
            name="queued_for",
            field=models.CharField(
                blank=True,
                choices=[
                    ("flagged", "Flagged"),
                    ("uncertain", "Uncertain"),
                    ("boundary", "Near a boundary"),
                    ("audit", "Random audit"),
                ],
                max_length=9,
            ),
        ),
        migrations.AddField(
            model_name="encounter",
            name="skipped",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(mark_skips, migrations.RunPython.noop),
        migrations.CreateModel(
            name="FormerAdmin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("until", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "platform",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scoring.platform"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
    ]
