"""The `earmark` command, which is also `manage.py`."""

import io
import os
import signal
import sys

import django
from django.core import management
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from earmark import __version__

APPS = {"corpus", "earmark", "pipeline", "review"}
# Nobody waits on these from one moment to the next, so they yield a busy core to the site.
PATIENT = {"ingest", "process", "worker"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "earmark.settings"
    for stop in signal.SIGINT, signal.SIGTERM:  # a service manager's stop is a Ctrl-C
        signal.signal(stop, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are data, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        django.setup()
    except (OSError, ValueError, ImproperlyConfigured) as error:
        sys.exit(f"Check EARMARK_HOME and the other settings in the environment: {error}")
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(overview())
    elif sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own
        print(f"earmark {__version__}")
    else:
        if sys.argv[1] in PATIENT and hasattr(os, "nice"):
            # On SQLite less so, since every answer waits while they write.
            niceness = 19 if connection.vendor == "postgresql" else 10
            os.nice(max(0, niceness - os.nice(0)))
        management.execute_from_command_line(["earmark", *sys.argv[1:]])


def overview() -> str:
    lines = [
        f"  {name:16}{management.load_command_class(app, name).help.splitlines()[0]}"
        for name, app in sorted(management.get_commands().items())
        if app in APPS
    ]
    return "\n".join(
        [
            "usage: earmark COMMAND [options]\n",
            *lines,
            "\nexample: earmark start --demo",
            "`earmark COMMAND --help` tells more. Django's own commands work too.",
        ]
    )
