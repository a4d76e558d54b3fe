"""Where a recording lies: in a file, a tar shard or a Parquet table, and in which channel."""

import functools
import hashlib
import io
import os
from bisect import bisect_right
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from corpus import store
from corpus.audio import tar
from corpus.errors import Refusal

TAR, PARQUET = "tar", "parquet"
MAX_ROW_GROUP_BYTES = 512 * 2**20  # a clip inside Parquet is read along with its whole row group
ADVICE = "`earmark check_audio` lists such files and takes their new place."


def is_master(location: str) -> bool:
    """A master's location is relative to the store."""
    return not (os.path.isabs(location) or store.is_remote(location))  # noqa: PTH117


class Stored(NamedTuple):
    """The one way to a recording's bytes. A tuple of strings, because imports make millions."""

    location: str
    size: int | None = None  # if known, audio of any other size is refused as changed
    archive: str = ""  # TAR or PARQUET, if the audio is only a part of the file
    member: str = ""  # its name in the tar, or its column in the table
    position: int = 0  # its first byte in the tar, or its row in the table
    channel: int | None = None  # from 0; None if all are mixed down

    def __str__(self) -> str:
        if self.channel is not None:
            return f"{self.of_channel(None)}, channel {self.channel + 1}"
        if self.archive == PARQUET:
            return f"{self.location}, row {self.position + 1}"
        return f"{self.location} ({self.member})" if self.archive else self.location

    def of_channel(self, channel: int | None) -> "Stored":
        return self if channel == self.channel else self._replace(channel=channel)

    def open(self) -> BinaryIO:
        """The bytes, seekable. Refuses audio that is gone or is no longer of its size."""
        path = store.place(self.location)
        try:
            if not (store.is_remote(path) or path.is_file()):  # opening a pipe would never end
                raise FileNotFoundError
            if self.archive == PARQUET:
                content = _cell(path, self.member, self.position)
                self._expect(len(content))
                return io.BytesIO(content)
            with ExitStack() as unless_sound:
                file = unless_sound.enter_context(path.open("rb"))
                if self.archive == TAR:
                    self._expect(size := tar.size_of_member_at(file, self.position))
                    file = cast(io.BufferedReader, _Range(file, self.position, size))
                else:
                    self._expect(file.seek(0, os.SEEK_END))
                    file.seek(0)
                unless_sound.pop_all()
                return file
        except FileNotFoundError as error:
            raise Refusal(f"{path}: no such file." + (f" {ADVICE}" if self.size else "")) from error
        except OSError as error:
            raise Refusal(f"{self}: cannot be read ({error.strerror or error}).") from error

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(cast(io.RawIOBase, file), "sha256").hexdigest()

    def _expect(self, size: int) -> None:
        if self.size not in (None, size):
            raise Refusal(f"{self}: the file has changed since it was ingested. {ADVICE}")


class _Range(io.RawIOBase):
    """A stretch of a file, as a file of its own."""

    def __init__(self, file: io.BufferedReader, start: int, size: int) -> None:
        self._file, self._start, self._size, self._at = file, start, size, 0

    def __exit__(self, *error: Any) -> None:
        super().close()
        self._file.__exit__(*error)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._at)
        count = self._file.readinto(memoryview(buffer)[: max(0, self._size - self._at)])
        self._at += count
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


def _cell(path: Path, column: str, row: int) -> bytes:
    import pyarrow

    try:
        version = path.stat().st_mtime_ns
        starts = _row_group_starts(path, version)
        group = bisect_right(starts, row) - 1
        cell = _row_group(path, version, column, group)[row - starts[group]]
        return cell["bytes"].as_py() or b""
    except (pyarrow.ArrowException, LookupError) as error:
        raise Refusal(f"{path}: row {row + 1} cannot be read ({error}).") from error


@functools.lru_cache(maxsize=64)
def _row_group_starts(path: Path, version: int) -> list[int]:
    from pyarrow import parquet

    with path.open("rb") as file:
        facts = parquet.read_metadata(file)
    sizes = (facts.row_group(i).num_rows for i in range(facts.num_row_groups - 1))
    return list(accumulate(sizes, initial=0))


@functools.lru_cache(maxsize=1)
def _row_group(path: Path, version: int, column: str, group: int) -> Any:
    from pyarrow import parquet

    with path.open("rb") as file, parquet.ParquetFile(file) as table:
        return table.read_row_group(group, [f"{column}.bytes"]).column(0)
