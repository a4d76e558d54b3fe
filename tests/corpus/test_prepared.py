from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from corpus import bulk
from corpus.models import Segment
from corpus.prepared import prepared, setting
from tests import make


def segments(ids, text, since, *, newest_first=False):
    found = Segment.objects.filter(bulk.among(ids), current__created_at__gt=since)
    rows = found.exclude(current__text=text).select_related("current")
    return rows.order_by("-pk" if newest_first else "pk")


def test_a_prepared_query_finds_what_the_plain_one_does(corpus):
    a, b, c = (segment.pk for segment in make.labelled(corpus, "a", "it's 100%s", "c"))
    quick, hour = prepared(segments), timedelta(hours=1)
    for ids in [a], [b], [], [a, c], [c, b], [a, b, c], [*range(a, a + 9)], [10**30]:
        for text in "a", "it's 100%s":
            for since in timezone.now() - hour, timezone.now() + hour:
                for shape in {}, {"newest_first": True}:
                    expected = list(segments(ids, text, since, **shape))
                    assert quick(ids, text, since, **shape) == expected


def test_it_is_built_once_and_gives_fresh_rows_with_their_joins(corpus, django_assert_num_queries):
    built, since = [], timezone.now() - timedelta(hours=1)
    quick = prepared(lambda *values: built.append(1) or segments(*values))
    for segment in make.labelled(corpus, "one", "two"):
        expected = segment.current.text
        with django_assert_num_queries(1):
            assert [s.current.text for s in quick([segment.pk], "", since)] == [expected]
    assert len(built) == 1


def test_a_prepared_change_reaches_only_its_rows(corpus):
    a, b, c = (segment.pk for segment in make.labelled(corpus, "a", "b", "c"))
    rename = prepared(lambda ids, to: setting(Segment.objects.filter(bulk.among(ids)), speaker=to))
    for ids, name in ([a], "x"), ([a, c], "it's 100%s"), ([a], "y"):
        assert rename(ids, name) == []
    speakers = dict(Segment.objects.values_list("pk", "speaker"))
    assert speakers == {a: "y", b: "", c: "it's 100%s"}


def test_constants_keep_their_meaning(corpus):
    make.labelled(corpus, "it's 100%s", "it's 1000s")
    found = prepared(
        lambda pk: Segment.objects.filter(corpus=pk, current__text__contains="'s 100%")
    )
    assert [[s.current.text for s in found(corpus.pk)] for _ in range(3)] == 3 * [["it's 100%s"]]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="of PostgreSQL's own plans")
def test_postgresql_keeps_the_statement_with_its_constants_written_out(corpus):
    found = prepared(lambda pk: Segment.objects.filter(corpus=pk, speaker="kept").values("pk"))
    for _ in range(3):
        found(corpus.pk)
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        assert sum("'kept'" in sql and "$1" in sql for (sql,) in cursor.fetchall()) == 1
