from django.db import migrations, models


def credit_earlier_scores(apps, schema_editor):  # type: ignore[no-untyped-def]
    """Every answer used to count as complete."""
    apps.get_model("scoring", "Score").objects.update(completeness=1, credit=models.F("delivery"))


class Migration(migrations.Migration):
    dependencies = [("scoring", "0001_initial")]

    operations = [
        migrations.AddField("response", "prompt", models.TextField(blank=True, null=True)),
        migrations.AddField("response", "passage", models.TextField(blank=True, null=True)),
        migrations.AddField("response", "expected_seconds", models.FloatField(blank=True, null=True)),
        migrations.AddField("response", "answer_starts_at", models.FloatField(blank=True, null=True)),
        migrations.AddField("rating", "pronunciation", models.FloatField(blank=True, null=True)),
        migrations.AddField("score", "pronunciation", models.FloatField(blank=True, null=True)),
        migrations.AddField("score", "completeness", models.FloatField(null=True)),
        migrations.AddField("score", "credit", models.FloatField(null=True)),
        migrations.RunPython(credit_earlier_scores, migrations.RunPython.noop),
        migrations.AlterField("score", "credit", models.FloatField()),
    ]
