"""Accounts, and who may do what in a corpus."""

import itertools
import unicodedata

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext as _

from corpus.errors import Refusal
from corpus.models import Allowance, Corpus, Link, Membership, Role, User
from corpus.prepared import prepared
from corpus.text.written import visible

MAX_NAME = 150
NAME_SIGNS = " @.+-_"


def tidy(name: str) -> str:
    """The one way to write a name."""
    return visible(User.normalize_username(name))


def find(name: str) -> User | None:
    """The account of this name, in any letter case."""
    wanted = Lower(Value(tidy(name)))
    return User.objects.alias(folded=Lower("username")).filter(folded=wanted).first()


def check_name(name: str) -> None:
    """Django's own rule refuses vowel signs, and so most names in Hindi or Thai."""
    is_plain = all(unicodedata.category(c)[0] in "LMN" or c in NAME_SIGNS for c in name)
    if not (is_plain and 0 < len(name) <= MAX_NAME):
        raise ValidationError(_("Use a short name of letters, digits, spaces and @ . + - _"))


def find_or_create(name: str) -> User:
    """A new account has no password; its owner signs in by a link."""
    if user := find(name):
        return user
    user = User(username=tidy(name), password=make_password(None))
    try:
        check_name(user.username)
    except ValidationError as error:
        raise Refusal(f"{name!r} cannot name an account. {' '.join(error.messages)}") from error
    user.save()
    return user


def site_admin() -> User:
    """The first superuser, made if there is none. Never promotes someone who took the name."""
    if admin := User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first():
        return admin
    names = (f"admin{number or ''}" for number in itertools.count())
    return User.objects.create_superuser(next(name for name in names if not find(name)))


def visible_corpora(user: User | AnonymousUser) -> QuerySet[Corpus]:
    """Their own and the public ones."""
    if user.is_superuser:
        return Corpus.objects.all()
    own = Membership.objects.filter(user=user.pk or 0, blocked=False).values("corpus")
    return Corpus.objects.filter(Q(pk__in=own) | Q(is_public=True))


def membership(user: User | AnonymousUser, corpus: Corpus) -> Membership | None:
    """The user's place in the corpus, unless blocked. A superuser becomes an admin on sight."""
    if not isinstance(user, User):
        return None
    member = next(iter(_memberships(corpus.pk, user.pk)), None)
    if user.is_superuser and not (member and member.role == Role.ADMIN and not member.blocked):
        admin = {"role": Role.ADMIN, "blocked": False}
        member = Membership.objects.update_or_create(corpus=corpus, user=user, defaults=admin)[0]
    if member is None or member.blocked:
        return None
    member.corpus, member.user = corpus, user
    return member


def sweep() -> None:
    """Delete the counts, links and sessions whose time is over."""
    now = timezone.now()
    Allowance.objects.filter(until__lte=now).delete()
    Link.objects.filter(expires_at__lte=now).delete()
    Session.objects.filter(expire_date__lte=now).delete()


@prepared
def _memberships(corpus: int, user: int) -> QuerySet[Membership]:
    return Membership.objects.filter(corpus=corpus, user=user)
