"""Adding audio, text and manifests from a page, and the report of what came of them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

from django import forms
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from corpus import pace, store, uploads
from corpus.corpora import MAX_DIALECT_CHARACTERS
from corpus.errors import Refusal
from corpus.formats import table
from corpus.forms.admin import line
from corpus.models import Import, Membership, Role
from corpus.text.written import clean
from corpus.views.access import page, requires
from corpus.views.paging import paged
from corpus.views.responses import posted, reporting
from pipeline.ingest import Options, background, listing
from pipeline.views import shelves

WAITING_SHOWN = 8


class OptionsForm(forms.Form):
    dialect = forms.CharField(
        label=gettext_lazy("Dialect"),
        help_text=gettext_lazy("Of all that states none."),
        max_length=MAX_DIALECT_CHARACTERS,
        required=False,
        widget=line(),
    )
    checked = forms.TypedChoiceField(
        label=gettext_lazy("Text in manifests"),
        choices=[
            ("", gettext_lazy("As each row says")),
            ("no", gettext_lazy("All of it needs proofreading")),
            ("yes", gettext_lazy("People have checked it")),
        ],
        coerce=lambda answer: answer == "yes",
        empty_value=None,
        required=False,
    )
    has_books = forms.BooleanField(
        label=gettext_lazy("The texts are whole books: find each recording in them"), required=False
    )
    copy = forms.BooleanField(
        label=gettext_lazy("Copy audio from the server's folders into the store"), required=False
    )
    dry_run = forms.BooleanField(label=gettext_lazy("Only show what would happen"), required=False)


@requires(Role.ADMIN)
def add(request: HttpRequest, member: Membership) -> HttpResponse:
    form, tray = OptionsForm(posted(request)), uploads.tray(member)
    if "discard" in request.POST:
        uploads.discard(tray)
        return redirect(request.get_full_path())
    if form.is_valid():
        with reporting(request):
            record = start(member, request.POST.getlist("path"), **form.cleaned_data)
            return redirect("import", member.corpus.name, record.pk)
    shelf = shelves.shelf("")
    with reporting(request):
        shelf = shelves.shelf(request.GET.get("in", ""))
    waiting = [
        clean(str(p.relative_to(tray))) for p in islice(uploads.contents(tray), WAITING_SHOWN + 1)
    ]
    listed = paged(request, member.corpus.imports.select_related("job"))
    return page(
        request,
        member,
        "data/add.html",
        form=form,
        shelf=shelf,
        waiting=waiting[:WAITING_SHOWN],
        more_waiting=len(waiting) > WAITING_SHOWN,
        limits={
            "piece_bytes": uploads.PIECE_BYTES,
            "file_gb": uploads.MAX_FILE_BYTES // 2**30,
            "depth": uploads.MAX_DEPTH,
        },
        listed=listed,
        imports=[(record, title(record)) for record in listed.rows],
    )


@requires(Role.ADMIN)
def report(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    record = get_object_or_404(member.corpus.imports.select_related("job"), pk=pk)
    listed = paged(request, record.refused.all(), newest_first=False)
    return page(
        request,
        member,
        "data/import.html",
        record=record,
        title=title(record),
        remaining_ms=record.job and pace.remaining_ms(record.job),
        listed=listed,
        refused=[[as_sent(text) for text in (r.place, r.name, r.cause)] for r in listed.rows],
    )


@requires(Role.ADMIN)
def refused(request: HttpRequest, member: Membership, pk: int) -> StreamingHttpResponse:
    record = get_object_or_404(member.corpus.imports, pk=pk)
    rows = record.refused.order_by("pk").values_list("place", "name", "cause")

    def lines() -> Iterator[str]:
        yield "\ufeff"  # so that spreadsheets read it as UTF-8
        for cells in chain([listing.HEADER], rows.iterator()):
            csv.writer(text := io.StringIO()).writerow(table.as_text(map(as_sent, cells)))
            yield text.getvalue()

    headers = {"Content-Disposition": f'attachment; filename="refused-{pk}.csv"'}
    return StreamingHttpResponse(lines(), content_type="text/csv; charset=utf-8", headers=headers)


@transaction.atomic
def start(
    member: Membership,
    picked: list[str],
    *,
    dialect: str,
    checked: bool | None,
    has_books: bool,
    copy: bool,
    dry_run: bool,
) -> Import:
    paths, tray, sent = list(map(shelves.allowed, picked)), uploads.tray(member), None
    if any(uploads.contents(tray)):
        if paths and not copy:
            raise Refusal(
                _("Import uploads and the server's files separately, or choose to copy both.")
            )
        sent = tray if dry_run else uploads.hand_over(tray)
        paths, copy = [*paths, sent], True
    if not paths:
        raise Refusal(_("Choose some files first."))
    books = [str(path) for path in paths if path == sent or path.is_dir()] if has_books else []
    options = Options(clean(dialect), checked, copy, dry_run=dry_run, texts=books)
    return background.start(member.corpus, paths, options, uploads=sent, by=member.user)


def title(record: Import) -> str:
    paths = map(store.place, record.paths)
    return ", ".join(_("Upload") if uploads.is_upload(p) else p.name for p in paths)[:200]


def as_sent(text: str) -> str:
    """Uploaded files go by the names that their sender knows."""
    return re.sub(rf"{re.escape(str(settings.UPLOAD_ROOT))}/[\w-]+/", "", text)
