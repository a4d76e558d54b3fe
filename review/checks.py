"""Hidden known-answer tasks, most with a planted error. The planted text lives only in the task."""

import random
from collections.abc import Iterable
from datetime import datetime
from functools import cache, partial
from itertools import product
from typing import Any

import regex
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from rapidfuzz.distance import Indel

from corpus.models import Membership, Segment
from corpus.models.segments import IN_LINE
from corpus.prepared import prepared
from corpus.text.general import UNSPACED_LETTER
from corpus.text.normalisers import Normaliser
from review import lanes
from review.models import Case, Task
from review.reliability import Level

# Of the tasks that someone is given.
SHARE = {
    Level.DISTRUSTED: 0.7,
    Level.CARELESS: 0.15,
    Level.NEW: 0.3,
    Level.CAREFUL: 0.1,
    Level.TRUSTED: 0.03,
}
USABLE = Q(hidden=False, status__in=lanes.RELEASED)
PLANTED_SHARE = 0.8
POOL = 100
ENOUGH_WORDS = 4  # a shorter text shows little, so it is used only where there is no other
MAX_DOUBT = 0.05  # expected errors a second in a weak label that stands in for a known answer
MAX_LIKENESS = 0.6  # of a planted word to the true one; closer ones may sound the same
# Three letters or more with no punctuation attached; in a script without spaces, one letter.
WORD = regex.compile(UNSPACED_LETTER.pattern + r"|(?<!\S)[\p{L}\p{M}]{3,}(?!\S)", regex.VERSION1)


def make(member: Membership) -> Task | None:
    """A check from among the free segments that this member was never shown, if one can be had.

    Until people have made sure of some texts, the weak labels least in doubt stand in.
    """
    fold, who = member.corpus.normaliser, (member.corpus_id, member.user_id)
    pool = cache(partial(_pool, *who, timezone.now(), dialects=(*member.dialects,)))
    for fewest, is_known in product([ENOUGH_WORDS, 1], [True, False]):
        found = pool(is_known=is_known)
        if usable := [pair for pair in found if len(fold.words(pair[1])) >= fewest]:
            break
    else:
        return None
    pk, text = random.choice(usable)
    if random.random() < PLANTED_SHARE:
        donors = [word for _, other in usable for word in WORD.findall(other)]
        random.shuffle(donors)  # or ties would always bring the same one
        text = plant(text, donors, fold)
    return Task(segment_id=pk, text=text, is_check=True)


@prepared
def _pool(
    corpus: int, user: int, now: datetime, *, is_known: bool, dialects: lanes.Dialects
) -> QuerySet[Segment, tuple[int, str]]:
    known = Case.objects.filter(corpus=corpus, known=True).order_by("-since")
    surest = Segment.objects.filter(
        IN_LINE, corpus=corpus, priority__gt=0, priority__lte=MAX_DOUBT
    ).order_by("priority", "-id")
    shown = Task.objects.filter(segment=OuterRef("pk"), volunteer=user)
    first: QuerySet[Any] = known if is_known else surest
    pool = Segment.objects.filter(pk__in=first.values("pk")[:POOL])
    free = pool.filter(USABLE, lanes.known(dialects), ~Exists(shown), ~lanes.leased(now))
    return free.order_by("pk").values_list("pk", "current__text")


def plant(text: str, donors: Iterable[str], fold: Normaliser) -> str:
    """The text with one word swapped for a like one, as a recogniser might have misheard it."""
    places = list(WORD.finditer(text))
    if not places:
        return text
    place = random.choice(places)
    true = place[0]
    likeness = {donor: Indel.normalized_similarity(donor.lower(), true.lower()) for donor in donors}
    for donor in sorted(likeness, key=lambda donor: -likeness[donor]):
        if (
            likeness[donor] <= MAX_LIKENESS
            and len(fold.words(donor)) == 1
            and fold(donor) != fold(true)
        ):
            return text[: place.start()] + _in_the_case_of(true, donor) + text[place.end() :]
    return text


def _in_the_case_of(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    return word.capitalize() if model.istitle() else word.lower()
