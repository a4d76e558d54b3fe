"""Queries that are compiled once, and that PostgreSQL plans once for each connection.

Building and planning one costs several times what running it does. This is for the few dozen that
every task and answer needs.
"""

import copy
import functools
import itertools
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet
from django.db.models.sql import UpdateQuery
from more_itertools import collapse

from corpus.bulk import FEW

Given = ParamSpec("Given")
Row = TypeVar("Row")

FIELDS: dict[type, Any] = {
    int: models.BigIntegerField(),
    float: models.FloatField(),
    str: models.TextField(),
    datetime: models.DateTimeField(),
    UUID: models.UUIDField(),
}


class Slot(models.Expression):
    """Stands for an argument while a query is compiled."""

    def __init__(self, position: int, kind: type) -> None:
        super().__init__(FIELDS[kind])
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class Statement:
    """A compiled query, which Django's own code still turns into rows."""

    def __init__(self, template: QuerySet[Any, Any]) -> None:
        self.template = template
        self.compiler = template.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = self.compiler.as_sql()
        columns = [column for column, *_ in self.compiler.select or ()]
        converters = self.compiler.get_converters(columns)
        self.compiler.get_converters = lambda _: converters
        if self.compiler.connection.vendor == "postgresql":
            self._write_out_constants()

    def rows(self, values: Sequence[object]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        filled = [
            p.output_field.get_db_prep_value(values[p.position], connection)
            if isinstance(p, Slot)
            else p
            for p in self.parameters
        ]
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":  # Django's own cursor never prepares
                cursor.cursor = connection.Database.Cursor(connection.connection)  # type: ignore[attr-defined]
            cursor.execute(self.sql, filled)
            found = cursor.fetchall() if self.compiler.select else []
        if not found:
            return []
        compiler, query = copy.copy(self.compiler), self.template.all()
        compiler.execute_sql = lambda *_, **__: [found]
        query.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
        return list(query)

    def _write_out_constants(self) -> None:
        """A plan that is kept can use a partial index only if it sees the index's own condition."""
        quoted = self.compiler.connection.ops.compose_sql
        marks = tuple(
            "%s" if isinstance(p, Slot) else quoted("%s", [p]).replace("%", "%%")
            for p in self.parameters
        )
        self.sql = self.sql.replace("%%", "%%%%") % marks
        self.parameters = tuple(p for p in self.parameters if isinstance(p, Slot))


def prepared(build: Callable[Given, QuerySet[Any, Row]]) -> Callable[Given, list[Row]]:
    """Turn a function that builds a query into one that gives its rows.

    Positional arguments are values, which the function may only put in filters or `setting`. A list
    of them goes through `bulk.among`. Keyword arguments shape the query, which is compiled for each
    shape.
    """
    unchecked: Any = build

    @functools.lru_cache(maxsize=200)
    def compiled(kinds: tuple[Any, ...], **shape: Any) -> Statement:
        at = itertools.count()
        slots = [
            [Slot(next(at), one) for one in kind] if type(kind) is tuple else Slot(next(at), kind)
            for kind in kinds
        ]
        return Statement(unchecked(*slots, **shape))

    @functools.wraps(build)
    def rows(*given: Any, **shape: Any) -> list[Row]:
        if not all(map(_fits, given)):
            return list(unchecked(*given, **shape))
        kinds: Any = tuple((*map(type, v),) if type(v) is list else type(v) for v in given)
        return compiled(kinds, **shape).rows(list(collapse(given)))

    return rows


def setting(rows: QuerySet[Any], **values: Any) -> QuerySet[Any]:
    """For a prepared function to return in place of calling `update`. It then gives no rows."""
    change: Any = rows.query.chain(UpdateQuery)
    change.add_update_values(values)
    return QuerySet(rows.model, change)


def _fits(value: object) -> bool:
    """Not a batch, which pays for its own query, nor a number too long for the database."""
    if type(value) is list:
        return 0 < len(value) <= FEW and all(map(_fits, value))
    return type(value) in FIELDS and not (isinstance(value, int) and value.bit_length() > 63)
