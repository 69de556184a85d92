import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0002_task_and_credit"),
    ]

    operations = [
        migrations.CreateModel(
            name="FinalResult",
            fields=[
                (
                    "sitting",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="final",
                        serialize=False,
                        to="scoring.sitting",
                    ),
                ),
                ("data", models.JSONField()),
                ("revision", models.PositiveIntegerField(default=1)),
                ("changed_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="platform",
            name="level_edits",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="platform",
            name="levels_changed_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="score",
            name="level_name",
            field=models.CharField(max_length=50, null=True),
        ),
        migrations.AddField(
            model_name="webhookdelivery",
            name="sitting",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="scoring.sitting"
            ),
        ),
        migrations.AlterField(
            model_name="webhookdelivery",
            name="event",
            field=models.CharField(
                choices=[
                    ("response.scored", "Scored"),
                    ("response.unscorable", "Unscorable"),
                    ("response.failed", "Failed"),
                    ("response.rescored", "Rescored"),
                    ("response.reviewed", "Reviewed"),
                    ("sitting.finalised", "Sitting finalised"),
                    ("sitting.changed", "Sitting changed"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="webhookdelivery",
            name="response",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="scoring.response"
            ),
        ),
        migrations.AddIndex(
            model_name="sitting",
            index=models.Index(fields=["name", "id"], name="sitting_by_name"),
        ),
    ]
