"""The recordings that a batch of rows names: which the corpus has, and what to call the rest."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from corpus import bulk, store
from corpus.audio import decode
from corpus.audio.stored import ADVICE, PARQUET, Stored, is_master
from corpus.errors import Refusal
from corpus.formats.entry import BadRow, Entry
from corpus.models import Corpus, Recording, Source
from corpus.models.recordings import PLACE
from corpus.speech import SAMPLES_PER_MS
from corpus.text.written import clean
from pipeline.ingest import spans
from pipeline.ingest.recordings import short_name

MEASURES = "samples file_hash audio_hash"


@dataclass(slots=True, eq=False)
class Named:
    """A recording, stored or not yet. Making a model for each of millions would cost too much."""

    corpus_id: int
    name: str
    audio: Stored  # a master's location is relative
    samples: int = 0
    file_hash: str = ""
    audio_hash: str = ""  # blank until decoded
    pk: int = 0  # until it is stored
    first: Entry | None = None  # the row that a new one is described by
    is_stale: bool = False  # its stored row needs this place and length
    uncut: Entry | None = None  # the row that gives it whole, for the labeller or aligner to cut

    @property
    def duration_ms(self) -> int:
        return self.samples // SAMPLES_PER_MS

    @property
    def is_master(self) -> bool:
        return is_master(self.audio.location)


def recall(corpus: Corpus, rows: list[Entry | Refusal]) -> list[Entry | Refusal]:
    """The same rows, but one that came without its audio gets the store's copy.

    Many files share a name, so its id must be a segment's too, in a recording of that name.
    """
    lacking = {row: row.rest for row in rows if isinstance(row, BadRow) and row.rest}
    if not lacking:
        return rows
    columns = [f"recording__{column}" for column in ["name", *PLACE.split()]]
    known = corpus.segments.filter(name__in=[rest.id for rest in lacking.values()])
    recordings = {row[0]: (row[1], Stored(*row[2:])) for row in known.values_list("name", *columns)}
    found: dict[Entry | Refusal, Entry] = {}
    for row, rest in lacking.items():
        if rest.id in recordings:
            name, audio = recordings[rest.id]
            if is_master(audio.location) and f"{name}-".startswith(f"{_stem(rest)}-"):
                found[row] = rest._replace(recording=name, audio=audio)
    return [found.get(row, row) for row in rows]


def identify(corpus: Corpus, firsts: Mapping[Stored, Entry]) -> dict[Stored, Named | Refusal]:
    """The recording of each audio, which is given with the first row that names it.

    A recording is known by its name, and then by its place or its bytes. Other audio of that
    name takes a longer one.
    """
    found: dict[Stored, Named | Refusal] = {}
    taken: dict[str, Named] = {}
    for naming in _stem, _with_origin, _with_place:
        wanted = {audio: naming(entry) for audio, entry in firsts.items() if audio not in found}
        taken = _stored(corpus, wanted.values()) | taken
        for audio, name in wanted.items():
            if name not in taken:
                found[audio] = taken[name] = Named(corpus.pk, name, audio, first=firsts[audio])
                continue
            try:
                if _claim(taken[name], audio):
                    found[audio] = taken[name]
            except Refusal as refusal:
                found[audio] = refusal
    unnamed = (audio for audio in firsts if audio not in found)
    return found | {audio: Refusal(f"{audio}: other audio has its name.") for audio in unnamed}


def insert(corpus: Corpus, new: list[Named], dialect: str) -> None:
    """Store recordings, and give them their `pk`."""
    firsts = [named.first for named in new if named.first]
    ids = sources(corpus, {first.source or first.speaker for first in firsts})
    rows = [
        (
            *(n.name, *n.audio, n.samples, n.file_hash, n.audio_hash),
            *(ids[first.source or first.speaker], first.recording_fields),
            *(first.dialect or dialect, 0 if n.uncut else None),
        )
        for n, first in zip(new, firsts, strict=True)
    ]
    columns = f"name {PLACE} {MEASURES} source_id fields dialect cut_until_ms"
    for named, pk in zip(new, bulk.insert(Recording, columns, rows, corpus=corpus), strict=True):
        named.pk = pk


def update(stale: list[Named]) -> None:
    bulk.update(Recording, PLACE, [(*n.audio, n.pk) for n in stale])
    # A job may have decoded it meanwhile, and then its length is no longer ours to state.
    for named in stale:
        if not named.audio_hash:
            Recording.objects.filter(pk=named.pk, audio_hash="").update(samples=named.samples)


def _stem(entry: Entry) -> str:
    is_recording = entry.id and entry.end_ms and spans.is_uncut(entry, entry.end_ms)
    return short_name(entry.id if is_recording else entry.recording)


def _with_origin(entry: Entry) -> str:
    if entry.audio.channel:
        return f"{_stem(entry)}-ch{entry.audio.channel + 1}"
    path = Path(entry.audio.location)
    return f"{_stem(entry)}-{clean(path.stem if entry.audio.archive else path.parent.name)[:10]}"


def _with_place(entry: Entry) -> str:
    place = str(entry.audio).encode(errors="replace")
    return f"{_stem(entry)}-{hashlib.sha256(place).hexdigest()[:12]}"


def _stored(corpus: Corpus, names: Iterable[str]) -> dict[str, Named]:
    rows = corpus.recordings.filter(name__in=list(names)).values_list(
        "name", *PLACE.split(), *MEASURES.split(), "pk"
    )
    return {row[0]: Named(corpus.pk, row[0], Stored(*row[1:-4]), *row[-4:]) for row in rows}


def _claim(known: Named, audio: Stored) -> bool:
    """Whether `audio` is this recording. If it has moved there, the recording follows it."""
    was = known.audio
    if was.channel != audio.channel:
        # Recipes name the first channel of files that have no other.
        if was.channel or audio.channel or not decode.is_mono(audio):
            return False
        audio = audio.of_channel(was.channel)
    if was == audio:
        return True
    if _is_one_place(was, audio):
        if known.audio_hash and audio.sha256() != known.file_hash:
            raise Refusal(f"{audio}: the file has changed since it was ingested. {ADVICE}")
    elif was.size not in (None, audio.size):
        return False
    else:
        is_there = known.is_master or store.place(was.location).is_file()
        digest = known.file_hash or (is_there and was.sha256())
        if digest and digest != audio.sha256():
            return False
        if is_there:
            return True
    known.audio, known.is_stale = audio, bool(known.pk)
    return True


def _is_one_place(first: Stored, second: Stored) -> bool:
    same_name = (first.location, first.member) == (second.location, second.member)
    return same_name and (first.archive != PARQUET or first.position == second.position)


def sources(corpus: Corpus, names: set[str]) -> dict[str, int]:
    ids = dict(corpus.sources.filter(name__in=names).values_list("name", "pk"))
    new = sorted(names - ids.keys())
    made = bulk.insert(Source, "name", [(name,) for name in new], corpus=corpus)
    return ids | dict(zip(new, made, strict=True))
