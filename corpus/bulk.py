"""Writing rows by the thousand, in one statement on PostgreSQL and a few on SQLite.

`columns` names, between spaces, what each row holds, in the database's own form (JSON as text).
Other fields of a new row take their value in `same`, or their default.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import Any

from django.db import connection, models
from django.db.models import Q
from more_itertools import flatten, sliced

Table = type[models.Model]
Rows = Sequence[tuple[Any, ...]]

FEW = 4  # ids, which are asked for one by one
SQLITE_ROWS = 50  # to a statement


def insert(model: Table, columns: str, rows: Rows, /, **same: Any) -> Sequence[int]:
    """Store rows and give their new ids. Call it inside a transaction."""
    if not rows:
        return []
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sequence = "(SELECT pg_get_serial_sequence(%s, 'id')::regclass)"
            draw = f"SELECT nextval({sequence}) FROM generate_series(1, %s)"
            cursor.execute(draw, [table, len(rows)])
            ids: Sequence[int] = [drawn for (drawn,) in cursor.fetchall()]
        else:  # a transaction is the only writer, so the next ids are free
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
            first = (cursor.fetchone()[0] or 0) + 1
            ids = range(first, first + len(rows))
    copy(model, f"id {columns}", [(pk, *row) for pk, row in zip(ids, rows, strict=True)], **same)
    return ids


def copy(model: Table, columns: str, rows: Rows, /, **same: Any) -> None:
    """Store rows that hold their own keys."""
    if connection.vendor != "postgresql":
        return _insert(model, columns, rows, same, "")
    target, rest = _target(model, columns, same)
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.cursor.copy(f"COPY {target} FROM STDIN") as stream,
    ):
        for row in rows:
            stream.write_row(row + rest)


def copy_missing(model: Table, columns: str, rows: Rows, /, **same: Any) -> None:
    """As `copy`, but a row that is there already stays as it is."""
    _insert(model, columns, rows, same, "ON CONFLICT DO NOTHING")


def add(model: Table, keys: str, counters: str, rows: Rows) -> None:
    """Add to the counters of the rows with these unique keys, making those that are missing.

    Rows are locked in the order of their keys, so that two writers cannot deadlock.
    """
    table = model._meta.db_table
    sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in counters.split())
    otherwise = f"ON CONFLICT ({_listed(keys.split())}) DO UPDATE SET {sums}"
    _insert(model, f"{keys} {counters}", sorted(rows), {}, otherwise)


def update(model: Table, columns: str, rows: Rows) -> None:
    """Set `columns`. Each row ends with the id of the one it changes."""
    if not rows:
        return
    table, names = model._meta.db_table, columns.split()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            given, arrays = _as_arrays(model, [*names, "id"], rows)
            values = ", ".join(f"given.{connection.ops.quote_name(name)}" for name in names)
            change = f"SET ({_listed(names)}) = ROW({values}) FROM {given}"
            cursor.execute(f"UPDATE {table} {change} WHERE {table}.id = given.id", arrays)
        else:
            change = f"SET ({_listed(names)}) = ({', '.join(['%s'] * len(names))})"
            cursor.executemany(f"UPDATE {table} {change} WHERE id = %s", rows)


def among(ids: Collection[int], field: str = "pk") -> Q:
    """The ids of an import have no gaps, and a range is far quicker to ask for than a list."""
    if 0 < len(ids) <= FEW:
        return Q(*((field, one) for one in ids), _connector=Q.OR)
    if ids and max(ids) - min(ids) == len(set(ids)) - 1:
        return Q((f"{field}__gte", min(ids)), (f"{field}__lte", max(ids)))
    return Q((f"{field}__in", ids))


def analyse(*tables: Table) -> None:
    """Tell PostgreSQL that tables have grown, or it scans a new corpus as if it were empty."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(t._meta.db_table for t in tables)}")


def _insert(model: Table, columns: str, rows: Rows, same: dict[str, Any], otherwise: str) -> None:
    if not rows:
        return
    target, rest = _target(model, columns, same)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            given, arrays = _as_arrays(model, columns.split(), rows)
            values = f"SELECT *{', %s' * len(rest)} FROM {given}"
            cursor.execute(f"INSERT INTO {target} {values} {otherwise}", [*rest, *arrays])
        else:
            marks = f"({', '.join(['%s'] * len(rows[0]))})"
            for size, slices in groupby(sliced(rows, SQLITE_ROWS), len):
                given = f"(VALUES {', '.join([marks] * size)}) WHERE true"
                values = f"SELECT *{', %s' * len(rest)} FROM {given}"
                flat = [[*rest, *flatten(some)] for some in slices]
                # OR FAIL needs no journal of its own: the transaction is undone in any case.
                cursor.executemany(f"INSERT OR FAIL INTO {target} {values} {otherwise}", flat)


def _target(model: Table, columns: str, same: dict[str, Any]) -> tuple[str, tuple[Any, ...]]:
    """The table with its columns, and the values of those that rows do not hold."""
    names, blank = columns.split(), model(**same)
    others = [f for f in model._meta.concrete_fields if f.column not in (*names, "id")]
    rest = tuple(f.get_db_prep_save(f.pre_save(blank, True), connection) for f in others)
    return f"{model._meta.db_table} ({_listed([*names, *(str(f.column) for f in others)])})", rest


def _as_arrays(model: Table, names: list[str], rows: Rows) -> tuple[str, list[list[str | None]]]:
    """A PostgreSQL table named `given`, and an array for each of its columns."""
    # With no length: a cast would cut a long text short, where storing it refuses.
    types = {
        f.column: str(f.db_type(connection)).split("(")[0] for f in model._meta.concrete_fields
    }
    casts = ", ".join(f"%s::{types[name]}[]" for name in names)
    arrays = [[v if v is None else str(v) for v in column] for column in zip(*rows, strict=True)]
    return f"unnest({casts}) AS given ({_listed(names)})", arrays


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))
