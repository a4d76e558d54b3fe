"""How long a batch's audio is, at the least cost that can be trusted.

Decoding a large corpus takes days, so a stated length is believed until `checks` has decoded the
audio. No row is refused, and no recording is cut, on a stated length.
"""

from collections.abc import Mapping, Sequence

from corpus.audio import decode
from corpus.errors import Refusal
from corpus.formats.entry import Entry
from corpus.formats.lookup import Lookup
from corpus.models import Corpus, Recording
from corpus.speech import SAMPLES_PER_MS
from corpus.threads import in_parallel
from pipeline.ingest import recordings, spans
from pipeline.ingest.named_audio import Named
from pipeline.ingest.options import Options
from pipeline.ingest.report import Report

SMALL_IMPORT_MS = 60 * 60_000  # this much audio is decoded at once


def learn(
    corpus: Corpus,
    uses: Mapping[Named, Sequence[Entry]],
    report: Report,
    options: Options,
    *,
    unreadable: Lookup,
    is_whole_import: bool,
) -> dict[Named, Recording | Refusal]:
    """Give each recording a length. The result holds those that were decoded, or could not be."""
    undecoded = [named for named in uses if not named.audio_hash]
    unsure = {named for named in undecoded if not _believe(named, uses[named], report)}
    is_small = is_whole_import and sum(n.duration_ms for n in undecoded) <= SMALL_IMPORT_MS
    if is_small or options.check_audio:
        unsure.update(undecoded)
    copy = options.copy and not options.dry_run
    due = [named for named in uses if named in unsure or (copy and not named.is_master)]
    failed = unreadable.many([str(named.audio) for named in due])

    def measure(named: Named) -> Recording | Refusal:
        if cause := failed.get(str(named.audio)):
            return Refusal(cause)
        found = recordings.measure(corpus, named.audio, report, copy=copy, dry_run=options.dry_run)
        if isinstance(found, Recording) and named.file_hash not in ("", found.file_hash):
            return Refusal(f"{named.audio}: the file has changed since it was ingested.")
        return found

    decoded = dict(zip(due, in_parallel(measure, due), strict=True))
    for named, found in decoded.items():
        if isinstance(found, Refusal):
            unreadable.update([(str(named.audio), str(found))])
            continue
        named.samples, named.file_hash = found.samples, found.file_hash
        named.audio_hash = found.audio_hash
        if found.is_master:
            named.audio = found.place
            named.is_stale = bool(named.pk)
    return decoded


def _believe(named: Named, entries: Sequence[Entry], report: Report) -> bool:
    """Take a length from the row, or else from the header, if every row fits in it."""
    only = entries[0]
    if not named.audio.size:
        return False
    if not named.pk and len(entries) == 1 and not only.start_ms and only.end_ms:
        named.samples = only.end_ms * SAMPLES_PER_MS
    if _all_fit(entries, named.duration_ms):
        return True
    try:
        if report.trial:
            report.trial.check(named.audio, header_only=True)
        named.samples = max(named.samples, decode.stated_samples(named.audio))
    except Refusal:
        return False
    named.is_stale = bool(named.pk)
    return _all_fit(entries, named.duration_ms)


def _all_fit(entries: Sequence[Entry], audio_ms: int) -> bool:
    return not any(
        spans.problem(*spans.of(entry, audio_ms), audio_ms) or spans.is_uncut(entry, audio_ms)
        for entry in entries
    )
