"""Taking a backup while the site is in use.

The database is read at one moment, and the store after it. Audio is stored before the row that
names it, so the store then has all that the rows need, unless a takedown came between the two.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from django.apps.registry import Apps
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from corpus import locks, store
from corpus.backups import database, files, latest, schema, snapshots
from corpus.backups.place import Damaged, Place, packed
from corpus.backups.progress import Progress
from corpus.backups.snapshots import Snapshot
from corpus.errors import Refusal
from corpus.formats.lookup import Lookup
from corpus.models.training import folder_of

TRIES = 3
OUTSIDE = Q(location__startswith="/") | Q(location__startswith="s3://")


@dataclass(frozen=True)
class Made:
    place: Place
    snapshot: Snapshot
    read_bytes: int  # of the files that were new or had changed
    removed: list[str]  # earlier snapshots


def make(
    root: Path, keep: int, version: str, progress: Progress, complain: Callable[[object], None]
) -> Made:
    """Add a snapshot, and keep the last `keep`. `complain` is told of what is lost or damaged."""
    _require_sound_choice(root)
    with locks.alone("backup"):
        place = Place.prepare(root, settings.BACKUP_PASSPHRASE)
        earlier = list(_readable(place, complain))
        copier = files.Copier(place)
        if earlier:
            _require_same_install(root, earlier[-1])
            copier.learn(earlier[-1])
        began = timezone.now()
        snapshot, masters, trained = _take(place, copier, began, version, progress)
        snapshots.write(place, snapshot)

        expected = chain((key for key, _ in masters.items()), _files_in(trained, place, earlier))
        lost = files.keys(key for key in expected if not copier.copied.get(key))
        is_whole = not any(lost.items())
        # One from before a takedown holds its speech. One from before a loss holds what was lost.
        kept = [old for old in earlier if old.takedowns == snapshot.takedowns] + [snapshot]
        holders = [] if is_whole else _holding(lost, place, earlier, snapshot, complain)
        progress.begin("Removing what is no longer needed")
        removed = _prune(place, holders + kept[-keep:])
    if is_whole:
        done = list(snapshot.takedowns.values()).count("done")
        latest.remember(latest.Latest(began.timestamp(), done))
    return Made(place, snapshot, copier.read_bytes, removed)


def _require_sound_choice(root: Path) -> None:
    migrations = schema.applied()
    if not migrations:
        raise Refusal("There is no install to back up. Check EARMARK_HOME and DATABASE_URL.")
    if later := schema.unknown(migrations):
        raise Refusal(f"A later Earmark has upgraded this database ({later[0]}). Back up with it.")
    for folder in settings.BACKED_UP:
        if root.resolve().is_relative_to((settings.STORE / folder).resolve()):
            raise Refusal(f"{root} is among the files to be backed up. Choose another place.")


def _require_same_install(root: Path, last: Snapshot) -> None:
    """Or an install that had lost its database would push the good backups out, night by night."""
    ours = snapshots.corpora(schema.models_after(schema.applied()))
    if last.corpora and last.corpora.keys().isdisjoint(ours):
        raise Refusal(
            f"{root} holds the backups of another install, which has "
            f"{', '.join(sorted(last.corpora.values()))}. Choose a new place."
        )


def _readable(place: Place, complain: Callable[[object], None]) -> Iterator[Snapshot]:
    for name in place.snapshots():
        try:
            snapshot = snapshots.read(place, name)
            for piece in snapshot.files:
                place.get(piece, "its list of files")
        except Damaged as damage:
            complain(f"The snapshot {name} cannot be restored, and is removed: {damage}")
        else:
            yield snapshot


def _take(
    place: Place, copier: files.Copier, began: datetime, version: str, progress: Progress
) -> tuple[Snapshot, Lookup, list[Path]]:
    """A snapshot whose pieces are stored, and the masters and models' folders that it needs."""
    for _ in range(TRIES):
        progress.begin("Copying the database", "rows")
        with locks.alone("migrate"), database.engine().snapshot():
            migrations = schema.applied()
            models = schema.models_after(migrations)
            tables = {t.name: database.save(place, t, progress) for t in schema.tables(models)}
            corpora, takedowns = snapshots.corpora(models), snapshots.takedowns(models)
            (outside, masters), trained = _audio(place, models), _model_folders(models)
        progress.begin("Copying the store", "files")
        listed = copier.copy(progress)
        if snapshots.takedowns(models) == takedowns:
            snapshot = Snapshot(
                name=f"{began:%Y%m%dT%H%M%S}.{began.microsecond // 1000:03}Z",
                earmark=version,
                migrations=migrations,
                corpora=corpora,
                takedowns=takedowns,
                key_print=snapshots.key_print(settings.SECRET_KEY),
                secret_key=settings.SECRET_KEY if place.cipher else "",
                tables=tables,
                outside=outside,
                files=listed,
                file_count=copier.count,
                file_bytes=copier.size,
            )
            return snapshot, masters, trained
    raise Refusal(f"Takedowns changed the audio during each of {TRIES} tries. Back up after them.")


def _audio(place: Place, models: Apps) -> tuple[list[str], Lookup]:
    """The pieces of the list of audio outside the store, and the keys of the audio in it."""
    recordings = models.get_model("corpus.Recording").objects.filter(withdrawn=False)
    locations = recordings.values_list("location", flat=True)
    elsewhere = locations.filter(OUTSIDE).order_by("location").distinct().iterator()
    lines = (json.dumps(location).encode() + b"\n" for location in elsewhere)
    folder = files.key(settings.MEDIA_ROOT)
    masters = (f"{folder}/{location}" for location in locations.exclude(OUTSIDE).iterator())
    return place.put_all(packed(lines)), files.keys(masters)


def _model_folders(models: Apps) -> list[Path]:
    try:
        kept = models.get_model("corpus.TrainedModel").objects.filter(training__is_deleted=False)
    except LookupError:  # a database from before training
        return []
    return [folder_of(key) / stage for key, stage in kept.values_list("training__key", "stage")]


def _files_in(folders: list[Path], place: Place, earlier: list[Snapshot]) -> Iterator[str]:
    """No row lists a training's files, but earlier snapshots do."""
    yield from (files.key(folder) for folder in folders if not any(store.files(folder)))
    trainings = tuple(f"{files.key(folder.parent)}/" for folder in folders)
    for old in earlier if folders else ():
        yield from (f.key for f in snapshots.files(place, old) if f.key.startswith(trainings))


def _holding(
    lost: Lookup,
    place: Place,
    earlier: list[Snapshot],
    new: Snapshot,
    complain: Callable[[object], None],
) -> list[Snapshot]:
    """Name the files that the store has lost, and give the snapshots that have any."""
    for key, _ in lost.items():
        complain(f"{settings.STORE / key} is missing from the store, so from this backup.")
    holders = [old for old in earlier if any(lost.get(f.key) for f in snapshots.files(place, old))]
    for old in holders:
        more = " It also has withdrawn speech." * (old.takedowns != new.takedowns)
        complain(f"The snapshot {old.name} has what is missing, so it stays.{more}")
    return holders


def _prune(place: Place, kept: list[Snapshot]) -> list[str]:
    """Snapshots go first, so that one that is listed is whole however this ends."""
    removed = sorted(set(place.snapshots()) - {snapshot.name for snapshot in kept})
    for name in removed:
        snapshots.path(place, name).unlink()
    needed = chain.from_iterable(snapshots.pieces(place, snapshot) for snapshot in kept)
    with files.keys(name for name, _ in needed) as wanted:
        for name in place.pieces():
            if not wanted.get(name):
                place.path(name).unlink()
    if not store.is_remote(place.root):  # what a backup that was killed left half written
        for folder in place.root.glob("pieces/*"):
            store.sweep_drafts(folder)
    return removed
