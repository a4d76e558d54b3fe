import json
from typing import Any

from django.db import migrations


def copy_flags(apps: Any, editor: Any) -> None:
    entries = apps.get_model("corpus.ReleaseEntry").objects
    for pk, flags in list(entries.filter(reason="flagged").values_list("pk", "segment__flags")):
        entries.filter(pk=pk).update(fields=json.dumps(flags))


class Migration(migrations.Migration):
    dependencies = [("corpus", "0007_channels")]

    operations = [migrations.RunPython(copy_flags, migrations.RunPython.noop)]
