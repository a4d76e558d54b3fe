"""What the commands `ingest` and `start` share."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from corpus import store
from corpus.errors import Refusal
from corpus.formats.roots import Roots
from corpus.management.console import count, note, progress_bar
from corpus.models import Corpus, Import
from corpus.text.written import clean
from pipeline.ingest import Options, Report, folders, ingest
from pipeline.ingest.listing import Listing


def ingest_aloud(
    corpus: Corpus,
    paths: Sequence[Path],
    *,
    refuse: Callable[[Refusal], None],
    allow: Sequence[Path] = (),
    report: Path | None = None,
    **options: Any,
) -> int:
    """Ingest with a progress bar and a summary. Gives the number of rows and files refused."""
    how = Options(**options)
    default = settings.HOME / "reports" / f"{timezone.now():%Y%m%d-%H%M%S}-{corpus.pk}.csv"
    listing = Listing(report or default, refuse)
    allow = [*allow, *map(store.place, how.texts)]
    told = Report(listing.add, Roots([*folders.roots_of(paths), *allow, *settings.IMPORT_ROOTS]))
    if not how.dry_run:
        places = [clean(str(path.absolute())) for path in paths]
        told.record = Import.objects.create(corpus=corpus, paths=places)
    with closing(listing), progress_bar(told.progress):
        ingest(corpus, paths, told, how)
    note(f"{corpus.name}{', in a dry run that stored nothing' if how.dry_run else ''}: {told}.")
    if told.undecoded and not how.dry_run:
        note(f"A job will check the audio of {count(told.undecoded, 'recording')}.")
    if listing.count:
        note(f"All that was refused is listed in {listing.path}")
    return told.refused
