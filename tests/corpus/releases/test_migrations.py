"""Versions that were published before a migration say afterwards what they said before."""

from importlib import import_module

from django.apps import apps

from corpus import segments
from corpus.models import Origin, ReleaseEntry, Retouched, Status
from corpus.releases import changes, contents
from tests import make
from tests.releasing import freeze


def test_flags_are_kept_and_what_was_hidden_is_remembered(corpus):
    recording = make.recording(corpus)
    rows = (
        segments.NewSegment(recording, f"s{n}", 3000 * n, 3000 * n + 2000, "a text", Status.WEAK)
        for n in range(3)
    )
    flagged, hidden, _ = segments.add(list(rows), origin=Origin.IMPORT)
    segments.mark(flagged, status=Status.EXCLUDED, flags=["bad_audio"])
    segments.mark(hidden, hidden=True)
    release = freeze(corpus, "1")
    segments.mark(hidden, hidden=False)
    ReleaseEntry.objects.update(fields="")  # as they were stored
    Retouched.objects.all().delete()

    import_module("corpus.migrations.0008_flags_as_released").copy_flags(apps, None)
    import_module("corpus.migrations.0009_retouched").note_hidden(apps, None)

    assert [row["flags"] for row in changes.corrections(release)] == [["bad_audio"]]
    assert contents.unsteady(release) == {recording.name}
