"""A dictionary on disk, so that joining a corpus's files takes the same memory at any size."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from more_itertools import chunked, flatten

ROWS_AT_ONCE = 50
TRUE = marshal.dumps(True)


class Lookup:
    """Text keys, and values made of Python's plain types. The first value of a key stays."""

    def __init__(self, pairs: Iterable[tuple[str, Any]] = (), *, indexed: bool = True) -> None:
        """One that is only gone through with `items` fills faster if it is not `indexed`."""
        self._table = sqlite3.connect("")  # a temporary file, which no crash leaves behind
        self._table.execute("PRAGMA journal_mode=OFF")
        layout = "(key PRIMARY KEY, value) WITHOUT ROWID" if indexed else "(key, value)"
        self._table.execute(f"CREATE TABLE pairs {layout}")
        self.has_repeats = False
        self.update(pairs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._table.close()

    def update(self, pairs: Iterable[tuple[str, Any]]) -> None:
        self._insert((_bytes(key), marshal.dumps(value)) for key, value in pairs)

    def add(self, keys: Iterable[str]) -> None:
        """Keys alone, each with the value True."""
        self._insert((key, TRUE) for key in sorted(map(_bytes, keys)))

    def get(self, key: str, default: Any = None) -> Any:
        row = self._table.execute("SELECT value FROM pairs WHERE key = ?", [_bytes(key)]).fetchone()
        return marshal.loads(row[0]) if row else default

    def many(self, keys: Sequence[str]) -> dict[str, Any]:
        """Those of a few thousand keys that are there."""
        query = f"SELECT * FROM pairs WHERE key IN ({','.join('?' * len(keys))})"
        return dict(_pairs(self._table.execute(query, list(map(_bytes, keys)))))

    def items(self) -> Iterator[tuple[str, Any]]:
        """In the order of the keys."""
        return _pairs(self._table.execute("SELECT * FROM pairs GROUP BY key ORDER BY key"))

    def _insert(self, rows: Iterable[tuple[bytes, bytes]]) -> None:
        for some in chunked(flatten(rows), 2 * ROWS_AT_ONCE):
            marks = ",".join(["(?,?)"] * (len(some) // 2))
            done = self._table.execute(f"INSERT OR IGNORE INTO pairs VALUES {marks}", some)
            self.has_repeats |= done.rowcount < len(some) // 2


def _bytes(key: str) -> bytes:
    return key.encode(errors="surrogatepass")  # a file's name need not be valid Unicode


def _pairs(rows: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[str, Any]]:
    return ((key.decode(errors="surrogatepass"), marshal.loads(value)) for key, value in rows)
