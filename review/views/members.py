"""The members of a corpus: their roles and records, and the links that admins hand out."""

from urllib.parse import urlsplit

import segno
from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from corpus import accounts, links, members
from corpus.forms.admin import InvitationForm, RoleForm
from corpus.models import Membership, Role
from corpus.views.access import page, requires
from corpus.views.paging import Page, paged
from corpus.views.responses import posted, reporting
from review import moderation
from review.models import Standing
from review.reliability import machine_record, trust

LOOPBACK = {"localhost", "127.0.0.1", "::1"}


@never_cache
@requires(Role.ADMIN)
def overview(request: HttpRequest, member: Membership) -> HttpResponse:
    form = InvitationForm(posted(request))
    if form.is_valid():
        return _hand_out(request, member, moderation.invite(member, **form.cleaned_data))
    return page(
        request,
        member,
        "review/members.html",
        form=form,
        listed=_listed(request, members.present(member.corpus)),
        links=links.handed_out(member.corpus).order_by("-pk"),
        roles=Role.choices,
        loopback=_is_loopback(),
    )


@never_cache
@requires(Role.ADMIN)
def recover(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    other = get_object_or_404(members.present(member.corpus), pk=pk)
    if request.method == "POST":
        with reporting(request):
            address = moderation.recovery_link(member, other)
            return _hand_out(request, member, address, recovering=other.user)
    return redirect("members", member.corpus.name)


@require_POST
@requires(Role.ADMIN)
def change_role(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    other = get_object_or_404(members.present(member.corpus), pk=pk)
    form = RoleForm(request.POST)
    if form.is_valid():
        with reporting(request, _("The role is changed.")):
            moderation.set_role(member, other, Role(form.cleaned_data["role"]))
    stepped_down = other == member and not other.administers
    return redirect("corpus" if stepped_down else "members", member.corpus.name)


@require_POST
@requires(Role.ADMIN)
def remove(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    other = get_object_or_404(members.present(member.corpus), pk=pk)
    with reporting(request, _("The member is removed. Their work stays.")):
        moderation.remove(member, other)
        if other.user == member.user:
            return redirect("home")
    return redirect("members", member.corpus.name)


@require_POST
@requires(Role.ADMIN)
def revoke(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    get_object_or_404(member.corpus.links, pk=pk).delete()
    messages.success(request, _("The link no longer works."))
    return redirect("members", member.corpus.name)


@requires(Role.MODERATOR)
def volunteers(request: HttpRequest, member: Membership) -> HttpResponse:
    """Deleted accounts are listed too, so that a vandal's answers can still be withdrawn."""
    listed = _listed(request, member.corpus.memberships.select_related("user", "standing"))
    machine = machine_record(member.corpus_id)
    records = [(m, trust(getattr(m, "standing", Standing()), machine)) for m in listed.rows]
    return page(request, member, "review/volunteers.html", listed=listed, records=records)


@require_POST
@requires(Role.MODERATOR)
def block(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    other = get_object_or_404(member.corpus.memberships, pk=pk)
    with reporting(request, _("The account is blocked, and its answers are withdrawn.")):
        moderation.block(member, other)
    return redirect("volunteers", member.corpus.name)


@require_POST
@requires(Role.MODERATOR)
def unblock(request: HttpRequest, member: Membership, pk: int) -> HttpResponse:
    other = get_object_or_404(member.corpus.memberships, pk=pk)
    with reporting(request, _("The account is no longer blocked.")):
        moderation.unblock(member, other)
    return redirect("volunteers", member.corpus.name)


def _listed(request: HttpRequest, people: QuerySet[Membership]) -> Page:
    wanted = accounts.tidy(request.GET.get("name", ""))
    return paged(request, people.filter(user__username__icontains=wanted))


def _is_loopback() -> bool:
    return urlsplit(settings.SITE_URL).hostname in LOOPBACK


def _hand_out(
    request: HttpRequest, member: Membership, address: str, **context: object
) -> HttpResponse:
    # Dark on white in both themes: not every camera reads an inverted code.
    code = segno.make_qr(address).svg_inline(omitsize=True, light="#fff")
    context |= {"address": address, "code": mark_safe(code), "loopback": _is_loopback()}
    return page(request, member, "review/hand_out.html", **context)
