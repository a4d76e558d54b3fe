import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.text.personal import find

# Every number and address here is made up. The braces mark what must be found.
PERSONAL = {
    "phone": [
        "Call me on {020 7946 0958} tomorrow.",
        "It's +{1 (415) 555-0132}, I think.",
        "{415.555.0132}",
        "call ({415) 555.0132}",
        "call +{34 612.345.678}",
        "try {555-0132} instead",
        "{07700900461}",
        "Phone {5550132}.",
        "dial {1-800-555-0100}",
        "[{07700 900461}]",
        "{oh seven seven double oh, nine hundred, four six one}",
        "IT IS {FOUR ONE FIVE FIVE FIVE FIVE ZERO ONE THREE TWO} OKAY",
        "{five five five, um, oh one three two}",
        "{four fifteen, five fifty-five, twenty-one thirty-two}",
        "my number is {one two three four five six seven}",
        "{415 five five five 0132}",
        "رقمي {٠١٠٠١٢٣٤٥٦٧} كلمني",
        "{۰۹۱۲ ۳۴۵ ۶۷۸۹}",
        "اتصل على {صفر خمسة خمسة ثلاثة أربعة واحد تسعة ثمانية اثنان ستة}",
        "{زيرو عشرة اتنين وتلاتين خمسة واربعين سبعتاشر تمانية وستين} يا باشا",
        "{صفر تسعة تلاتة تنين تمنية خمسطعش ستة وسبعين}",
        "{صفر ستة جوج تسعود ربعة طناش خمسة وتلاتين واحد}",
        "موبايلي {زيرو حداشر تلات خمسات ميتين وستة تسعة}",
        "{صِفْر خَمْسَة سِتَّة وَاحِد تِسْعَة سَبْعَة أَرْبَعَة}",
    ],
    "email": [
        "MY EMAIL IS {JOHN AT EXAMPLE.COM}",
        "اكتب {ahmed\u200e@\u200eexample\u200e.org}",
        "Write to {layla.h+talks@example.org}.",
        "{layla dot hassan at example dot org}",
        "it's {morag at gmail dot com} thanks",
        "it's {morag at gmail.com}",
        "email me at {anselm at example dot co dot uk}",
        "ايميلي {احمد آت جيميل دوت كوم}",
        "راسلونا على {info@example.com} شكرا",
    ],
    "card": [
        "{4111 1111 1111 1111}",
        "{5500-0000-0000-0004}",
        "{four one one one, one one one one, one one one one, one one one one}",
        "my card is {four two four two four two four two} and so on",
        "the account number is {31926819}",
        "رقم الفيزا {٤٠١٢ ٨٨٨٨ ٨٨٨٨ ١٨٨١}",
    ],
    "identity": [
        "{078-05-1120}",
        "my social security number is {oh seven eight, oh five, eleven twenty}",
        "passport number A{1234567}",
        "national insurance QQ {12 34 56} C",
        "{29001011234567}",
        "رقم الهوية {واحد صفر تسعة ثمانية سبعة ستة خمسة أربعة ثلاثة اثنين}",
    ],
}


@pytest.mark.parametrize(
    ("kind", "marked"), [(kind, text) for kind, texts in PERSONAL.items() for text in texts]
)
def test_personal_information_is_found_with_its_kind_and_place(kind, marked):
    text = marked.replace("{", "").replace("}", "")
    found = [(finding.kind, finding.start, finding.end) for finding in find(text)]
    assert found == [(kind, marked.index("{"), marked.index("}") - 1)]


@pytest.mark.parametrize(
    "text",
    [
        "The war of 1914-1918, and again 1939-1945.",
        "I call them nineteen fourteen, nineteen eighteen",
        "in 1998, 2004 and 2011",
        "الدخل القومي 250000 جنيه",
        "the account had 1250000 dollars",
        "My account held $12,345,678.90 on 2014-03-05 at 10:45:30.",
        "a population of 1,234,567,890 or 1400000000",
        "one million two hundred and thirty four thousand five hundred and sixty seven",
        "pi is 3.14159265358",
        "three point one four one five nine two six five",
        "one two three four five six seven eight nine ten",
        "ten, nine, eight, seven, six, five, four, three, two, one",
        "one two three four, one two three four",
        "oh oh oh oh oh oh oh oh",
        "ten twenty thirty forty fifty sixty",
        "see pages 12, 45, 118, 230",
        "find us at example dot com",
        "she arrived at noon on the dot and left",
        "he works at yahoo",
        "واحد اتنين تلاتة اربعة خمسة ستة سبعة تمانية",
        "سنة ألف وتسعمية وتلاتة وسبعين",
        "من ١٩٥٢ إلى ١٩٧٠",
        "الرقم وصل مليون وخمسمية وعشرين ألف وتلتمية جنيه",
    ],
)
def test_other_numbers_and_web_sites_raise_no_alarm(text):
    assert find(text) == []


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            "0 7 415 ٣ ² oh five twenty hundred million and double و وعشرين ميه خمسات صفرين "
            "at dot @ . , - gmail call ـ [".split()
        ),
        max_size=30,
    ),
    st.sampled_from([" ", ""]),
)
def test_findings_lie_in_order_inside_the_text(words, gap):
    text = gap.join(words)
    findings = find(text)
    assert all(0 <= finding.start < finding.end <= len(text) for finding in findings)
    assert findings == sorted(findings, key=lambda finding: finding.start)
