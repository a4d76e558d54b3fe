"""Segments that manifests list, a batch at a time.

All reading and comparing is done before a batch's transaction, so volunteers hardly wait.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db import IntegrityError
from django.db.models import Max
from more_itertools import chunked, mark_ends

from corpus import bulk, corpora, jobs, segments
from corpus.audio.stored import Stored
from corpus.errors import Refusal
from corpus.formats.entry import BadRow, Entry
from corpus.formats.lookup import Lookup
from corpus.models import Corpus, Recording, Revision, Segment, Status
from corpus.segments import NewSegment
from pipeline import selection
from pipeline.ingest import checks, comparison, lengths, named_audio, overlaps, spans, storing
from pipeline.ingest.comparison import Changes, Row
from pipeline.ingest.named_audio import Named
from pipeline.ingest.options import Options
from pipeline.ingest.report import Report

ROWS_AT_ONCE = 2000


def add(
    corpus: Corpus, rows: Iterable[Entry | Refusal], report: Report, options: Options, named: Lookup
) -> None:
    """Store the rows that are new or newer. `named` takes the place of each file they name."""
    is_checking = jobs.unfinished(corpus).filter(kind="check_audio").exists()
    newest = Recording.objects.aggregate(pk=Max("pk", default=0))["pk"]
    # Only once the corpus has doubled: a look at large tables takes a core for seconds.
    analyse_at = max(ROWS_AT_ONCE, sum(corpus.tallies.values_list("segments", flat=True)))
    with Lookup() as seen, Lookup() as unreadable, Lookup() as counted:
        work = _Import(corpus, report, options, seen, unreadable, counted, newest, is_checking)
        for is_first, is_last, read in mark_ends(chunked(rows, ROWS_AT_ONCE)):
            batch = named_audio.recall(corpus, read)
            audio = (getattr(row, "audio", None) for row in batch)
            named.add({a.location for a in audio if a})
            entries = [row for row in batch if isinstance(row, Entry)]
            for row in batch:
                if isinstance(row, Refusal):
                    report.refuse(row)
            try:
                work.add(entries, is_whole_import=is_first and is_last)
            except IntegrityError:  # another import stored some of these first
                work.add(entries, is_whole_import=is_first and is_last)
            if report.segments >= analyse_at and not options.dry_run:
                bulk.analyse(Recording, Revision, Segment)
                analyse_at *= 4
            report.rows_read += len(batch)
            report.step()


@dataclass
class _Import:
    corpus: Corpus
    report: Report
    options: Options
    seen: Lookup  # see `comparison.compare`
    unreadable: Lookup  # the cause for each audio that failed to decode
    counted: Lookup  # the recordings that need no more counting or queueing, by name
    known_until: int  # the newest recording from before this import
    is_checking: bool  # if not, those that are undecoded failed, and may have been mended since

    def add(self, entries: list[Entry], *, is_whole_import: bool) -> None:
        refusals: list[Refusal] = []
        uses = self._uses(entries, refusals)
        decoded = lengths.learn(
            *(self.corpus, uses, self.report, self.options),
            unreadable=self.unreadable,
            is_whole_import=is_whole_import,
        )
        rows = list(self._rows(uses, decoded, refusals))
        changes = comparison.compare(self.corpus, rows, self.seen)
        used = {new.recording for _, new in changes.new}
        done = self.counted.many([n.name for n in uses if n.pk or self.options.dry_run])
        fresh = [named for named in uses if named.name not in done]
        new = [named for named in fresh if not named.pk and (named in used or named.uncut)]
        known = [named for named in fresh if 0 < named.pk <= self.known_until]
        again = [named for named in known if not (named.audio_hash or self.is_checking)]
        due = [named for named in new if not named.audio_hash] + again
        if self.options.dry_run:
            overlaps.resolve(changes, self.seen, known_until=self.known_until, dry_run=True)
        else:
            self._adopt_language(entries)
            changes.new = self._selected(changes.new)
            newer = self._selected(list(changes.newer.values()))
            changes.newer = dict(zip(changes.newer, newer, strict=True))
            with corpora.locked(self.corpus):
                overlaps.resolve(changes, self.seen, known_until=self.known_until, dry_run=False)
                refusals += self._store_recordings(uses, new, decoded)
                checks.queue(self.corpus, [named.pk for named in due], self.report.record)
                storing.store(self.corpus, changes)
            checks.erase_withdrawn([n.pk for n in known if n.is_stale and n.is_master])
        self.seen.update(changes.contents.items())
        self.counted.add(named.name for named in (new if self.options.dry_run else again))
        self._count(changes, new, due, [*refusals, *changes.refusals])

    def _uses(self, entries: list[Entry], refusals: list[Refusal]) -> dict[Named, list[Entry]]:
        found = named_audio.identify(self.corpus, _firsts(entries))
        uses = defaultdict(list)
        for entry in entries:
            if isinstance(named := found[entry.audio], Refusal):
                refusals.append(BadRow(entry.place, entry.id, named, entry.audio))
            else:
                uses[named].append(entry)
        return uses

    def _rows(
        self,
        uses: dict[Named, list[Entry]],
        decoded: dict[Named, Recording | Refusal],
        refusals: list[Refusal],
    ) -> Iterator[Row]:
        for named, entries in uses.items():
            audio_ms, untimed = named.duration_ms, spans.untimed(entries)
            for entry in entries:
                start_ms, end_ms = spans.of(entry, audio_ms)
                if isinstance(cause := decoded.get(named), Refusal):
                    refusals.append(BadRow(entry.place, entry.id, cause, entry.audio))
                elif untimed and entry.place in untimed:
                    refusals.append(BadRow(entry.place, entry.id, spans.UNTIMED))
                elif spans.is_uncut(entry, audio_ms):
                    named.uncut = entry
                    self.report.known += bool(named.pk)
                elif problem := spans.problem(start_ms, end_ms, audio_ms):
                    refusals.append(BadRow(entry.place, entry.id, problem))
                elif len(entry.text) > spans.MAX_SEGMENT_CHARACTERS:
                    limit = f"{spans.MAX_SEGMENT_CHARACTERS:,} characters for one segment"
                    problem = f"its text is over the limit of {limit}."
                    refusals.append(BadRow(entry.place, entry.id, problem))
                else:
                    yield entry, self._segment(entry, named, start_ms, min(end_ms, audio_ms))

    def _segment(self, entry: Entry, named: Named, start_ms: int, end_ms: int) -> NewSegment:
        name = entry.id or (
            named.name if entry.start_ms is None else segments.name_at(named, start_ms)
        )
        declared = self.options.checked
        # A row that says it is a machine's guess is never settled.
        is_checked = entry.checked if declared is None else declared and entry.checked is not False
        status = (
            (Status.SETTLED if is_checked else Status.WEAK) if entry.text else Status.UNLABELLED
        )
        dialect = entry.dialect or self.options.dialect
        return NewSegment(named, name, start_ms, end_ms, entry.text, status, dialect, entry.speaker)

    def _adopt_language(self, entries: list[Entry]) -> None:
        stated = entries[0].language.replace("_", "-") if entries else ""
        if not self.corpus.language and corpora.LANGUAGE_TAG.fullmatch(stated):
            self.corpus.language = corpora.language_tag(stated)
            self.corpus.save(update_fields=["language"])

    def _selected(self, rows: list[Row]) -> list[Row]:
        judged = selection.imported(self.corpus, [new for _, new in rows])
        safe = map(segments.with_personal_hidden, judged)
        return [(entry, new) for (entry, _), new in zip(rows, safe, strict=True)]

    def _store_recordings(
        self, uses: Iterable[Named], new: list[Named], decoded: dict[Named, Recording | Refusal]
    ) -> list[Refusal]:
        corpus = self.corpus
        named_audio.update([named for named in uses if named.is_stale])
        measured = {n.pk: found for n, found in decoded.items() if isinstance(found, Recording)}
        waiting = corpus.recordings.filter(pk__in=[pk for pk in measured if pk], audio_hash="")
        problems = list(checks.settle([(old, measured[old.pk]) for old in waiting]))
        named_audio.insert(corpus, new, self.options.dialect)
        storing.queue_cutting(corpus, {n.pk: n.uncut for n in new if n.uncut}, self.report)
        return problems

    def _count(
        self, changes: Changes, new: list[Named], due: list[Named], refusals: Sequence[Refusal]
    ) -> None:
        report = self.report
        report.recordings += len(new)
        report.duration_ms += sum(named.duration_ms for named in new)
        report.undecoded += len(due)
        report.segments += len(changes.new)
        report.updated += len(changes.newer) + changes.only_refiled
        report.kept += changes.kept
        report.known += changes.known
        for refusal in refusals:
            report.refuse(refusal)


def _firsts(entries: list[Entry]) -> dict[Stored, Entry]:
    firsts: dict[Stored, Entry] = {}
    for entry in entries:
        firsts.setdefault(entry.audio, entry)
    return firsts
