from typing import Any

from django.db import migrations, models


def note_hidden(apps: Any, editor: Any) -> None:
    retouched = apps.get_model("corpus.Retouched")
    entries = apps.get_model("corpus.ReleaseEntry").objects.filter(hidden=True)
    ids = entries.values_list("segment", flat=True).distinct()
    retouched.objects.bulk_create((retouched(pk=pk) for pk in ids), batch_size=1000)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0008_flags_as_released")]

    operations = [
        migrations.CreateModel(
            name="Retouched",
            fields=[
                (
                    "segment",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="corpus.segment",
                    ),
                ),
            ],
        ),
        migrations.RunPython(note_hidden, migrations.RunPython.noop),
    ]
