"""Bringing audio files, folders and manifests into a corpus."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from django.db import connection
from django.utils import timezone
from more_itertools import chunked

from corpus import corpora, store
from corpus.errors import Refusal
from corpus.formats import readers
from corpus.formats.entry import BadRow, Rows
from corpus.formats.lookup import Lookup
from corpus.formats.roots import Outside
from corpus.management.console import count
from corpus.models import Corpus, Import
from pipeline import screening
from pipeline.ingest import audio, folders, manifests
from pipeline.ingest.options import Options
from pipeline.ingest.report import Report
from pipeline.ingest.texts import Texts

__all__ = ["Options", "Report", "ingest"]

FILES_AT_ONCE = 1000


def ingest(corpus: Corpus, paths: Sequence[Path], report: Report, options: Options) -> None:
    """Store what is new and queue its machine work, reading only inside `report.roots`.

    Running it again adds nothing twice.
    """
    table = store.place(options.sources) if options.sources else None
    listed = screening.read_table(table) if table else screening.Listed()
    if not options.dry_run:
        corpora.add_dialects(corpus, {options.dialect})
    try:
        texts = Texts(corpus, () if options.dry_run else options.texts, report)
        with Lookup() as found, Lookup(indexed=False) as media, Lookup() as named:
            folders.find(paths, report, manifests=found, media=media)
            unread: dict[str, str] = {}
            rows = _rows(found, report, options, unread)
            # Manifests first: the audio that they name is then known, and is not cut as well.
            manifests.add(corpus, rows, report, options, named)
            for loose in chunked(_loose(corpus, media, named, unread, report), FILES_AT_ONCE):
                listed.meet(loose)
                audio.add(
                    corpus,
                    loose,
                    report,
                    listed=listed,
                    texts=texts,
                    dialect=options.dialect,
                    dry_run=options.dry_run,
                )
                report.step()
        for refusal in listed.unmet():
            report.refuse(refusal)
    except KeyboardInterrupt:
        if connection.connection and not connection.is_usable():  # it fell in mid-statement
            connection.close()
        raise
    finally:
        report.close()
    if report.record:
        Import.objects.filter(pk=report.record.pk).update(finished_at=timezone.now())


def _rows(found: Lookup, report: Report, options: Options, unread: dict[str, str]) -> Rows:
    """Every manifest's rows. `unread` takes, by folder, those that may name more than was read."""
    for name, format in found.items():
        path = store.place(name)
        if options.sources and path.resolve() == store.place(options.sources).resolve():
            continue
        for row in readers.read(path, format, report.roots):
            if isinstance(row, Refusal) and _hides_audio(row, format):
                unread.setdefault(f"{path.parent.resolve()}{os.sep}", name)
            yield row


def _hides_audio(refusal: Refusal, format: str) -> bool:
    if format in readers.ABOUT_ONE_FILE:
        return False
    return not (
        isinstance(refusal, BadRow) and (refusal.audio or isinstance(refusal.cause, Refusal))
    )


def _loose(
    corpus: Corpus, media: Lookup, named: Lookup, unread: dict[str, str], report: Report
) -> Iterator[Path]:
    """The audio that no manifest names, in this import or an earlier one."""
    unnamed = _without(named, media.items())
    if not (first := next(unnamed, None)):
        return
    # Recordings that have no hash yet would not be recognised by their bytes.
    undecoded = corpus.recordings.filter(audio_hash="").values_list("location", flat=True)
    for locations in chunked(undecoded.iterator(), FILES_AT_ONCE):
        named.add(locations)
    held: Counter[str] = Counter()
    for real, (path, was_named) in _without(named, chain([first], unnamed)):
        if not report.roots.allows(real):
            report.refuse(Outside(real))
        elif not was_named and (folder := next(filter(real.startswith, unread), None)):
            held[unread[folder]] += 1
        else:
            yield store.place(path or real)
    for manifest, number in held.items():
        report.refuse(
            Refusal(
                f"{manifest}: what could not be read of it may name audio beside it, so "
                f"{count(number, 'file')} stayed out. Mend it, or ingest those files by name."
            )
        )


def _without(named: Lookup, media: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for batch in chunked(media, FILES_AT_ONCE):
        taken = named.many([real for real, _ in batch])
        yield from (pair for pair in batch if pair[0] not in taken)
