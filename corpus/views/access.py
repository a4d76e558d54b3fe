"""Who may open a corpus's pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from corpus import accounts
from corpus.models import Corpus, Membership, Role, User

View = Callable[..., HttpResponseBase]


def requires(role: Role, *, consent: bool = False) -> Callable[[View], View]:
    """Turn `view(request, member, ...)` into a view for an address that holds `<slug:corpus>`.

    A visitor is sent to sign in, and a member who owes `consent` to the page that asks for it.
    To an outsider a private corpus looks the same as one that does not exist.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, corpus: str, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _to_sign_in(request)
            found = get_object_or_404(Corpus, name=corpus)
            member = accounts.membership(request.user, found)
            if member is None:
                return turn_away(request, found)
            if member.role < role:
                raise PermissionDenied(_("Your role in this corpus does not include this page."))
            if consent and owes_consent(member):
                return redirect(reverse("consent", args=[corpus]))
            return view(request, member, **arguments)

        return guarded

    return decorate


def signed_in(view: View) -> View:
    """Turn `view(request, user)` into a view that sends a visitor to sign in."""

    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponseBase:
        if not isinstance(request.user, User):
            return _to_sign_in(request)
        return view(request, request.user)

    return guarded


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    """A form's address may not be a page, so its sender goes back to the page that held it."""
    if request.method != "POST":
        return redirect_to_login(request.get_full_path())
    messages.warning(request, _("You had been signed out, so that was not saved."))
    page = urlsplit(request.headers.get("Referer", "/"))
    return redirect_to_login(urlunsplit(("", "", page.path, page.query, "")))


def owes_consent(member: Membership) -> bool:
    """Admins choose the contribution licence, so only the others are asked to accept it."""
    return not member.administers and member.consented_to != member.corpus.contribution_licence


def page(request: HttpRequest, member: Membership, template: str, **context: Any) -> HttpResponse:
    """Render a template with what the header needs to show the corpus and its navigation."""
    return render(request, template, {"member": member, "corpus": member.corpus, **context})


def turn_away(request: HttpRequest, corpus: Corpus) -> HttpResponse:
    """The answer to someone who is signed in but has no place in the corpus."""
    blocked = corpus.memberships.filter(blocked=True)
    if isinstance(request.user, User) and blocked.filter(user=request.user).exists():
        raise PermissionDenied(_("A moderator has blocked your account in this corpus."))
    if corpus.is_public:
        return redirect("corpus", corpus.name)
    raise Http404
