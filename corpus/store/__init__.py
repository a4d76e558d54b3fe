"""Files that every machine shares: in a folder, or in an S3 bucket. See docs/storage.md.

A place in the store is a `Path` below `settings.STORE`. Read it as any other, with `open("rb")`,
`read_bytes`, `is_file` and `stat`; in a bucket, only the ranges that are read are fetched.
Write, list and delete with the functions here. Any of these may raise `Unavailable`.
"""

import hashlib
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

from django.conf import settings
from filelock import FileLock
from more_itertools import chunked

from corpus.store import client
from corpus.store.bucket import SCHEME, BucketPath, File
from corpus.store.errors import Unavailable

__all__ = ["File", "Unavailable"]

PART_BYTES = 16 * 2**20  # S3 takes 10,000 parts, so larger files have larger ones
PARTS_AT_ONCE = 4
SMALL_BYTES = 2**16  # sent at once over any line
DRAFT = ".partial"


def place(written: str | Path) -> Path:
    """A local path, or one in a bucket if it is written as s3://bucket/key."""
    text = str(written)
    return BucketPath("//" + text[len(SCHEME) :].lstrip("/")) if is_remote(text) else Path(text)


def is_remote(path: str | Path) -> bool:
    return str(path).startswith(SCHEME + "//")


def put(target: Path, source: Path | bytes) -> None:
    """Store a copy of a file, local or not, durably. Readers find all of it or none."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        if isinstance(target, BucketPath):
            _upload(target, file)
        else:
            with drafting(target.parent) as draft:
                with _writing(target), draft.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
                keep(draft, target)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """A local path to write a file at, or make a folder at, before `keep` takes it to `folder`."""
    scratch = _scratch(folder)
    own = scratch / f"{uuid.uuid4().hex}{DRAFT}"
    try:
        with ExitStack() as stack:
            with _writing(folder):
                own.mkdir(parents=True)
                stack.enter_context(FileLock(own / "lock"))
            yield own / "draft"
    finally:
        shutil.rmtree(own, ignore_errors=True)


def sweep_drafts(folder: Path) -> None:
    """Delete what processes that were killed were `drafting` for this folder."""
    for draft in _scratch(folder).glob(f"*{DRAFT}/lock"):
        with suppress(OSError):  # as is the lock's Timeout
            if draft.parent.joinpath("draft").exists():  # so its owner is past taking the lock
                with FileLock(draft, blocking=False):
                    shutil.rmtree(draft.parent)


def keep(draft: Path, target: Path) -> None:
    """Like `put`, but the draft is used up, which saves a local store a copy."""
    if is_remote(target):
        put(target, draft)
        return
    with _writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        _sync(draft)
        draft.replace(target)
        _sync(target.parent)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where a local file's only writer writes it, so that it is there whole or not at all."""
    draft = path.with_name(path.name + DRAFT)
    yield draft
    keep(draft, path)


def put_folder(target: Path, source: Path) -> None:
    """File by file. Let a database row say when it is all there."""
    for file in files(source):
        put(target / str(file.path.relative_to(source)), file.path)


def files(folder: Path) -> Iterator[File]:
    """All that are in a folder or below it, drafts aside; none if there is no such folder."""
    if isinstance(folder, BucketPath):
        yield from folder.files()
        return
    for parent, folders, names in os.walk(folder, onerror=_unless_gone, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.endswith(DRAFT))
        for path in (Path(parent, name) for name in sorted(names) if not name.endswith(DRAFT)):
            with suppress(FileNotFoundError):
                status = path.stat()
                yield File(path, status.st_size, status.st_mtime)


def scandir(folder: Path) -> AbstractContextManager[Iterable[Any]]:
    """As `os.scandir`."""
    return nullcontext(folder.entries()) if isinstance(folder, BucketPath) else os.scandir(folder)


def delete(path: Path) -> None:
    """A file, or a folder with all that is in it. It need not be there."""
    if isinstance(path, BucketPath):
        for some in chunked(path.files(), 1000):
            keys = ["/".join(file.path.parts[2:]) for file in some]
            with client.asking(path, to_write=True):
                client.of(path.bucket).delete(keys)
        path.unlink()
        return
    with _writing(path):
        while path.is_dir():
            with suppress(FileNotFoundError):  # another process is deleting it too
                shutil.rmtree(path)
        path.unlink(missing_ok=True)


def local_copy(folder: Path) -> Path:
    """A folder that never changes, on this machine: itself, or a copy that is fetched once."""
    if not is_remote(folder):
        return folder
    copy = _copy_of(folder)
    copy.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.with_suffix(".lock")):
        if not copy.exists():
            sweep_drafts(copy.parent)
            with drafting(copy.parent) as draft:
                put_folder(draft, folder)
                if not draft.exists():
                    raise FileNotFoundError(f"{folder}: there is no such folder in the store.")
                draft.rename(copy)
    return copy


def forget_copy(folder: Path) -> None:
    """Delete what `local_copy` fetched to this machine."""
    delete(_copy_of(folder))


def _copy_of(folder: Path) -> Path:
    return Path(settings.STORE_CACHE, hashlib.sha256(str(folder).encode()).hexdigest()[:32])


def probe() -> None:
    """Raises `Unavailable` unless a file can be written, read and deleted now."""
    path = settings.STORE / "probes" / uuid.uuid4().hex
    put(path, b"probe")
    with _writing(path):
        path.read_bytes()
        path.unlink()


def _scratch(folder: Path) -> Path:
    """Locally the folder itself, which may be a disk of its own, so that a rename will do."""
    return settings.SCRATCH_ROOT if is_remote(folder) else folder


def _unless_gone(error: OSError) -> None:
    """A folder that cannot be read is not an empty one."""
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


def _upload(target: BucketPath, file: BinaryIO) -> None:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    part_bytes = max(PART_BYTES, size // 9000)
    with client.asking(target, to_write=True):
        client.of(target.bucket, is_patient=size > SMALL_BYTES).put(
            target.key, file, chunk_size=part_bytes, max_concurrency=PARTS_AT_ONCE
        )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"The store cannot take {path}: {error.strerror}.") from error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
