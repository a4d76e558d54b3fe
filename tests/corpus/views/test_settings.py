import pytest
from pytest_django.asserts import assertContains

from corpus import guidelines
from corpus.models import Corpus, Role
from tests import make
from tests.browsing import client_of

SETTINGS, GUIDELINES = "/c/talks/settings/", "/c/talks/guidelines/"
LEAST = {"contribution_licence": "CC0-1.0"}


@pytest.fixture
def admin(corpus):
    return client_of(make.member(corpus, "ada", Role.ADMIN).user)


def test_settings_are_saved(admin):
    changes = {"title": "Talks", "dialects": "EGY، MOR, EGY,", "is_public": "on"}
    admin.post(SETTINGS, LEAST | changes | {"name": "other", "language": "fr"})
    saved = Corpus.objects.get()
    assert (saved.title, saved.dialects, saved.is_public) == ("Talks", ["EGY", "MOR"], True)
    assert (saved.name, saved.language, saved.open_sign_up) == ("talks", "en", False)


def test_a_private_corpus_cannot_have_open_sign_up(admin):
    assertContains(admin.post(SETTINGS, LEAST | {"open_sign_up": "on"}), "let anyone see it")
    assert not Corpus.objects.get().open_sign_up


def test_only_an_unused_dialect_can_go_and_members_lose_it_too(admin, corpus):
    Corpus.objects.update(dialects=["EGY", "MOR"])
    make.labelled(corpus, "one", dialect="EGY")
    member = make.member(corpus, dialects=["MOR"])
    assertContains(admin.post(SETTINGS, LEAST | {"dialects": "MOR"}), "these dialects: EGY")
    admin.post(SETTINGS, LEAST | {"dialects": "EGY"})
    member.refresh_from_db()
    assert member.dialects == []


def test_a_dialect_stays_while_its_audio_waits_and_its_rules_go_with_it(admin, corpus):
    Corpus.objects.update(dialects=["EGY", "MOR"], policy={"MOR": {"min_seconds": 3}})
    make.recording(corpus)
    corpus.recordings.update(dialect="EGY", cut_until_ms=0)
    assertContains(admin.post(SETTINGS, LEAST | {"dialects": "MOR"}), "these dialects: EGY")
    admin.post(SETTINGS, LEAST | {"dialects": "EGY"})
    assert Corpus.objects.get().policy == {}


def test_glossary_and_tags_are_read_as_typed_and_shown_again(admin):
    glossary = "OK = okay, okey\r\n\r\n إن شاء الله=انشالله، إنشاء الله"
    admin.post(GUIDELINES, {"glossary": glossary, "tags": "[noise], music"})
    saved = Corpus.objects.get()
    assert saved.tags == ["noise", "music"]
    assert saved.glossary == [
        {"preferred": "OK", "variants": ["okay", "okey"]},
        {"preferred": "إن شاء الله", "variants": ["انشالله", "إنشاء الله"]},
    ]
    assertContains(admin.get(GUIDELINES), "OK = okay, okey\nإن شاء الله = انشالله, إنشاء الله")


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"glossary": "OK = okay\n\nno equals sign"}, "Line 3 needs"),
        ({"glossary": "a = b\n" * 501}, "at most 500 entries"),
        ({"tags": "two words"}, "A tag is one word"),
        ({"tags": "x" * 51}, "up to 50 characters"),
    ],
)
def test_a_mistake_is_named_and_the_typing_is_kept(admin, typed, complaint):
    response = admin.post(GUIDELINES, typed | {"guidelines": "Much careful writing"})
    assertContains(response, complaint)
    assertContains(response, "Much careful writing")
    assert Corpus.objects.get().guidelines == ""


def test_guidelines_are_markdown_and_never_script():
    typed = "# Rules\n**Bold** <script>x</script> [a](javascript:x) ![b](/b.png)"
    html = guidelines.html(Corpus(guidelines=typed))
    assert '<h3 dir="auto">Rules</h3>' in html
    assert "<strong>Bold</strong> &lt;script&gt;" in html
    assert 'href="javascript' not in html
    assert "<img" not in html


def test_corpus_without_guidelines_gets_general_ones():
    assert guidelines.html(Corpus()).count("<li>") == len(guidelines.DEFAULTS)
