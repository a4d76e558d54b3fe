import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.errors import Refusal
from corpus.text.normalisers import ARABIC, ENGLISH, GENERAL, NORMALISERS, for_language, named


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("2014 was £13.60", "twenty fourteen was thirteen pounds sixty pence"),
        (
            "$1, $0.05, $2.5m, 3€",
            "one dollar five cents two point five million dollars three euros",
        ),
        ("1905, 1900, 2005", "nineteen oh five nineteen hundred two thousand and five"),
        ("1,205 or 3.14", "one thousand two hundred and five or three point one four"),
        ("the 21st, 12th and 100th", "the twenty first twelfth and one hundredth"),
        ("March 3, 1980 or 4 May", "march third nineteen eighty or fourth may"),
        ("2014-03-05", "march fifth twenty fourteen"),
        ("7:00, 10:05pm, 6 a.m., 14:30", "seven o'clock ten oh five p m six a m fourteen thirty"),
        ("the 1980s and '90s", "the nineteen eighties and nineties"),
        (
            "-5°, 50%, ¾, #1, 007",
            "minus five degrees fifty percent three quarters number one zero zero seven",
        ),
        ("March 3-5, 5%-10%", "march third five five percent ten percent"),
        ("$1.5B", "one point five billion dollars"),
        ("pages 3-4 of R&D", "pages three four of r and d"),
        ("Mr. and Mrs. O’Neil’s well-known café", "mister and missus o'neil's well known cafe"),
        ("St. Paul on Baker St.", "saint paul on baker street"),
        ("‘Tis the dogs’ — “bone”…", "tis the dogs bone"),
        ("yes [noise] no <COMMA> [unclear]", "yes no"),
        ("gonna, um, go", "gonna um go"),
    ],
)
def test_english_is_compared_as_it_is_said(written, said):
    assert ENGLISH(written) == said


@pytest.mark.parametrize(
    ("written", "compared"),
    [
        ("مُحَمَّد", "محمد"),
        ("نعم،لا", "نعم لا"),
        ("إجراءات أمس آمنة", "اجراءات امس امنة"),
        ("عام ٢٠٢٤ OK", "عام 2024 ok"),
        ("مؤمن على شاطئ", "مؤمن على شاطئ"),
        ("مو\u0654من ا\u0654حمد", "مؤمن احمد"),
        ("ڤيديو گال جمـــيل", "فيديو كال جميل"),
        ("\u200fآاا [ضجيج] لا لا لا", "لا لا لا"),
        ("ﻷن ﷲ", "لان الله"),
    ],
)
def test_arabic_is_compared_without_its_optional_marks(written, compared):
    assert ARABIC(written) == compared


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("मैं हिन्दी बोलता हूँ।", ["मैं", "हिन्दी", "बोलता", "हूँ"]),
        ("ดื่มน้ำ", ["ดื่", "ม", "น้", "ำ"]),
        ("我用iPhone。", ["我", "用", "iphone"]),
        ("ｶﾞｯｺｳ", ["ガ", "ッ", "コ", "ウ"]),
        ("안녕 하세요", ["안녕", "하세요"]),
        ("L’E\u0301te\u0301, Straße, İzmir", ["l'été", "strasse", "izmir"]),
        ("مُحَمَّد می\u200cرود ۱۲", ["محمد", "میرود", "12"]),
    ],
)
def test_the_general_rules_damage_no_script(written, words):
    assert GENERAL.words(written) == words


def test_published_profiles_do_only_what_their_papers_did():
    assert named("gigaspeech")("Uh well-known <COMMA> it's 5. <SIL>") == "WELL KNOWN IT'S 5."
    assert named("mgb3")("إلى مدرسة، نَعم") == "الي مدرسه، نَعم"


@pytest.mark.parametrize(
    ("tags", "normaliser"),
    [("en en-GB EN_us", ENGLISH), ("ar ar-EG arz ary", ARABIC), ("fa arn enm -", GENERAL)],
)
def test_a_language_tag_chooses_the_rules(tags, normaliser):
    assert {for_language(tag) for tag in tags.split()} == {normaliser}


def test_an_unknown_name_is_refused_with_the_choices():
    assert named("arabic-1") is ARABIC
    assert named("english") is ENGLISH
    assert named("english-1")("$5-10") == "five dollars minus ten"  # as its releases have it
    with pytest.raises(Refusal, match=r"'arabic-0'.*arabic-1"):
        named("arabic-0")


AWKWARD = "0159٣²½$£.,:/-'’ []<>stampİßͅاأوئـ\u064e\u0654\u0301\u200dำํา中ｶﾞ"


@pytest.mark.parametrize("normaliser", NORMALISERS, ids=lambda normaliser: normaliser.name)
@settings(derandomize=True, deadline=None, max_examples=300)
@given(text=st.text() | st.text(AWKWARD))
def test_normalising_twice_changes_nothing(normaliser, text):
    once = normaliser(text)
    assert normaliser(once) == once


def test_a_number_too_long_to_name_is_read_digit_by_digit():
    assert ENGLISH.words("9" * 5000) == ["nine"] * 5000
