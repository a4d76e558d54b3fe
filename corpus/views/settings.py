"""What an admin says about a corpus: its description, guidelines, models and rules."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from corpus import guidelines
from corpus.forms.admin import CorpusForm, GuidelinesForm, SettingsForm
from corpus.forms.policy import NewCorpusForm, PolicyForm
from corpus.models import Membership, Role, User
from corpus.views.access import page, requires, signed_in
from corpus.views.responses import posted


@signed_in
def create(request: HttpRequest, user: User) -> HttpResponse:
    if not user.is_superuser:
        raise PermissionDenied(_("Only the admin of this site can create a corpus."))
    form = NewCorpusForm(posted(request))
    if form.is_valid():
        return redirect("add_data", form.save().name)
    return render(request, "corpus/new.html", {"form": form})


@requires(Role.ADMIN)
def rules(request: HttpRequest, member: Membership) -> HttpResponse:
    dialect = request.GET.get("dialect", "")
    if dialect not in ("", *member.corpus.dialects):
        raise Http404
    form = PolicyForm(member.corpus, dialect, posted(request))
    form.remember_what_is_shown()
    return _saved(request, form) or page(request, member, "corpus/policy.html", form=form)


@requires(Role.ADMIN)
def general(request: HttpRequest, member: Membership) -> HttpResponse:
    form = SettingsForm(member.corpus, posted(request))
    return _saved(request, form) or page(request, member, "corpus/settings.html", form=form)


@requires(Role.ADMIN)
def writing(request: HttpRequest, member: Membership) -> HttpResponse:
    form = GuidelinesForm(member.corpus, posted(request))
    form.fields["guidelines"].widget.attrs["placeholder"] = guidelines.default_text()
    preview = guidelines.html(member.corpus)
    return _saved(request, form) or page(
        request, member, "corpus/guidelines.html", form=form, preview=preview
    )


def _saved(request: HttpRequest, form: CorpusForm | PolicyForm) -> HttpResponse | None:
    if not form.is_valid():
        return None
    form.save()
    messages.success(request, _("Saved."))
    return redirect(request.get_full_path())
