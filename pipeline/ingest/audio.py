"""Audio with no manifest: copied into the store, to be cut by its text or else labelled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from corpus import corpora, store
from corpus.errors import Refusal
from corpus.models import Corpus, Recording, Text
from pipeline import label, screening
from pipeline.alignment import requests
from pipeline.ingest import recordings
from pipeline.ingest.report import Report
from pipeline.ingest.texts import Texts
from pipeline.screening import About

Known = dict[Path, tuple[About, Text | None]]


@dataclass(frozen=True)
class File:
    recording: Recording  # not saved yet, if it is new
    about: About
    text: Text | None

    @property
    def duration_ms(self) -> int:
        return self.recording.duration_ms


def add(
    corpus: Corpus,
    paths: Sequence[Path],
    report: Report,
    *,
    dialect: str,
    listed: screening.Listed,
    texts: Texts,
    dry_run: bool,
) -> None:
    known = _admitted(corpus, paths, report, listed, texts, dialect, dry_run)
    report.files_found += len(known)
    files = _readable(corpus, known, report, dry_run)
    if dry_run:
        return _count(files, report)
    for batch in label.job_sized(files):
        with corpora.locked(corpus):
            to_label, to_align = [], []
            for file in batch:
                recording, is_new = _save(file, report)
                if texts.attach(recording, file.text):
                    to_align.append(recording)
                elif is_new:
                    to_label.append(recording)
            label.queue(corpus, recordings=to_label)
            requests.queue(corpus, to_align)
        report.step()


def _admitted(
    corpus: Corpus,
    paths: Sequence[Path],
    report: Report,
    listed: screening.Listed,
    texts: Texts,
    dialect: str,
    dry_run: bool,
) -> Known:
    """The files that pass screening by what is known before they are decoded."""
    known: Known = {}
    for path in paths:
        try:
            if (info := screening.info_beside(path)).is_symlink():
                report.roots.check(info)
            about = screening.about(path, listed)
            about = replace(about, dialect=about.dialect or dialect)
            if screening.admits(corpus, path, about, dry_run=dry_run):
                known[path] = about, texts.of(path) if path.is_file() and not dry_run else None
            else:
                report.screened += 1
        except Refusal as refusal:
            report.refuse(refusal)
    return known


def _readable(corpus: Corpus, known: Known, report: Report, dry_run: bool) -> Iterator[File]:
    for path, recording in recordings.examine(corpus, known, report, copy=not dry_run):
        about, text = known[path]
        if isinstance(recording, Refusal):
            report.refuse(recording)
        elif recording.pk or screening.admits(
            corpus, path, replace(about, duration_ms=recording.duration_ms), dry_run=dry_run
        ):
            yield File(recording, about, text)
        else:
            report.screened += 1
            if not (dry_run or corpus.recordings.filter(audio_hash=recording.audio_hash).exists()):
                store.delete(recording.path)


def _count(files: Iterator[File], report: Report) -> None:
    for file in files:
        if file.recording.pk:
            report.known += 1
        else:
            report.recordings += 1
            report.duration_ms += file.duration_ms


def _save(file: File, report: Report) -> tuple[Recording, bool]:
    """The corpus's recording of the file, and whether it is new."""
    recording, about = file.recording, file.about
    if not recording.pk:
        recording.title, recording.url, recording.licence = about.title, about.url, about.licence
        recording.dialect, recording.cut_until_ms = about.dialect, 0
        source = screening.source_of(recording.corpus, about)
        if (twin := recordings.save(recording, report, source=source.name)) is recording:
            corpora.add_dialects(recording.corpus, {about.dialect})
            return recording, True
        recording = twin
    report.known += 1
    return recording, False
