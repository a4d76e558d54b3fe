"""Listening, hints and the rarer things that a volunteer can say, in Chromium."""

import pytest
from playwright.sync_api import expect

from corpus.models import Reading, Role, Segment, Status
from corpus.speech import Word
from review.models import Task
from tests import make
from tests.browsing import PHONE, assert_sound
from tests.desk import listen, member_with, open_desk, stored, until
from tests.servers import wait_for

AUDIO = "document.querySelector('audio')"


@pytest.fixture
def desk(browser, live_server, transactional_db):
    return lambda member, **options: open_desk(browser, live_server, member, **options)


def live():
    found = Segment.objects.exclude(status=Status.RETIRED).order_by("start_ms")
    return [(s.current.text, s.start_ms, s.end_ms) for s in found]


def test_confirming_needs_the_clip_to_have_been_heard_and_a_jump_to_its_end_will_not_do(desk):
    with desk(member_with("a long one", each_ms=30_000)) as page:
        until(page, f"{AUDIO}.readyState > 2")
        page.evaluate(f"{AUDIO}.currentTime = 29.8")
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("Listen to the end")
        stored(page, 0)
        page.keyboard.press("Alt+KeyS")
        assert stored(page, 1)[0].kind == "skip"


def test_the_next_clip_starts_by_itself_at_its_own_start_and_stops_at_its_end(desk):
    with desk(member_with("one", "two", "three", "four", "five", each_ms=1000)) as page:
        listen(page)
        page.evaluate(f"void ({AUDIO}.onplaying = () => window.began = {AUDIO}.currentTime)")
        page.keyboard.press("Enter")
        until(page, f"window.began && {AUDIO}.paused")
        assert 1 <= page.evaluate("began") < 2
        assert 2 <= page.evaluate(f"{AUDIO}.currentTime") < 4  # the clip goes on to 5
        expect(page.locator("#before")).to_contain_text("one")
        expect(page.locator("#after")).to_contain_text("three")


def test_the_waveform_is_drawn_from_the_audio_that_arrives(desk):
    inked = """(() => {
        const canvas = document.querySelector("canvas"), { width, height } = canvas;
        const row = canvas.getContext("2d").getImageData(0, height / 4, width, 1).data;
        return row.filter((alpha, at) => at % 4 === 3 && alpha).length > width / 2;
    })()"""
    with desk(member_with("zero one two three")) as page:
        until(page, inked)


def test_a_tap_plays_a_word_and_a_drag_loops_it(desk):
    with desk(member_with("zero one two three", each_ms=40_000)) as page:
        until(page, f"{AUDIO}.readyState > 2")
        word = page.locator("#marks span", has_text="two").bounding_box()
        page.mouse.click(word["x"] + word["width"] / 2, word["y"] + word["height"] / 2)
        expect(page.locator("#marks .spoken")).to_have_text("two")

        wave = page.locator("canvas").bounding_box()
        page.mouse.move(wave["x"] + 100, wave["y"] + 10)
        page.mouse.down()
        page.mouse.move(wave["x"] + 112, wave["y"] + 10)
        page.evaluate(f"void ({AUDIO}.onseeked = () => window.seeks = (window.seeks ?? 0) + 1)")
        page.mouse.up()
        until(page, "window.seeks > 2")
        expect(page.locator("#loop")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#marks .spoken")).to_have_text("zero")


def test_speed_is_remembered_and_typing_can_pause_the_audio(desk):
    with desk(member_with("one", "two", each_ms=30_000)) as page:
        page.keyboard.press("Alt+Period")
        page.keyboard.press("Alt+KeyM")
        page.check("#pause-typing")
        page.reload()
        page.keyboard.press("Alt+KeyS")
        until(page, f"!{AUDIO}.paused && {AUDIO}.readyState > 2")
        assert page.evaluate(f"[{AUDIO}.playbackRate, {AUDIO}.preservesPitch]") == [1.25, True]
        page.evaluate(f"void ({AUDIO}.onpause = () => window.waited = true)")
        page.keyboard.type("x")
        until(page, f"window.waited && !{AUDIO}.paused")


def test_another_reading_is_one_tap_away_and_markup_stays_text(desk):
    member = member_with("<b>the</b> cat sad, <script>")
    heard = [Word(text, 0, 1, 1) for text in ["<b>the</b>", "cat", "sat", "<script>"]]
    Reading.objects.create(
        segment=Segment.objects.get(), kind="second_opinion", packed_words=Reading.pack(heard)
    )
    with desk(member, width=PHONE) as page:
        expect(page.locator("#marks .doubtful")).to_have_text("sad,")
        assert_sound(page)
        page.tap(".choice")
        expect(page.locator("textarea")).to_have_value("<b>the</b> cat sat, <script>")
        expect(page.locator("#changes")).to_have_text("<b>the</b> cat sad, sat, <script>")
        expect(page.locator(".choice, #marks .doubtful")).to_have_count(0)


def test_checks_warn_and_do_not_block(desk):
    glossary = [{"preferred": "إن شاء الله", "variants": ["انشاء الله", "a+("]}]
    corpus = make.corpus(language="ar", glossary=glossary)
    with desk(member_with("نلتقي غدا في السوق", corpus=corpus, each_ms=4000)) as page:
        warnings = page.locator("#warnings p")
        for text, warned in [
            ("نَلْتَقِي غدا في السوق [noise]", []),
            ("عام ٢٠٢٤ على Zoom", ["There are digits: ٢٠٢٤", "Zoom is in another script"]),
            ("نعم", ["too short"]),
            ("كلام " * 40, ["too long"]),
            ("غدا انشاء الله 7", ["digits", "This corpus writes"]),
        ]:
            page.fill("textarea", text)
            expect(warnings).to_have_count(len(warned))
            for line, words in zip(warnings.all_inner_texts(), warned, strict=True):
                assert words in line
        page.fill("textarea", "نلتقي غدا انشاء الله 7")
        page.get_by_role("button", name="Replace").click()
        assert_sound(page)
        page.keyboard.press("Enter")
        assert stored(page, 1)[0].text == "نلتقي غدا إن شاء الله 7"


def test_marks_lie_on_whole_words_in_the_order_in_which_they_are_read(desk):
    corpus = make.corpus(language="ar")
    with desk(member_with("فتحت Google Maps اليوم", corpus=corpus, unsure=["اليوم"])) as page:
        expect(page.locator("html")).to_have_attribute("dir", "ltr")
        expect(page.locator("textarea")).to_have_css("direction", "rtl")
        listen(page)
        boxes = {m.inner_text(): m.bounding_box() for m in page.locator("#marks span").all()}
        assert sorted(boxes, key=lambda w: boxes[w]["x"]) == ["اليوم", "Google", "Maps", "فتحت"]
        for word, box in boxes.items():
            page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            caret = page.evaluate("document.querySelector('textarea').selectionStart")
            assert 0 < caret - "فتحت Google Maps اليوم".index(word) < len(word)


def test_shortcuts_follow_physical_keys_and_wait_for_an_input_method(desk):
    with desk(member_with("one", "two")) as page:
        text, session = page.locator("textarea"), page.context.new_cdp_session(page)
        expect(text).to_be_focused()
        composing = {"text": "に", "selectionStart": 1, "selectionEnd": 1}
        session.send("Input.imeSetComposition", composing)
        page.keyboard.press("Enter")
        stored(page, 0)
        session.send("Input.insertText", {"text": "に"})
        arabic_s = {"type": "rawKeyDown", "modifiers": 1, "code": "KeyS", "key": "س"}
        session.send("Input.dispatchKeyEvent", arabic_s)
        assert stored(page, 1)[0].kind == "skip"

        page.keyboard.press("Shift+Slash")
        expect(text).to_have_value("?two")
        page.keyboard.press("Tab")  # with no doubtful word ahead, it leaves the text
        page.keyboard.press("Shift+Slash")
        expect(page.locator("#help")).to_be_visible()
        assert_sound(page)


def test_boundaries_dialect_tag_and_note_are_sent_with_the_text(desk):
    corpus = make.corpus(dialects=["north", "south"])
    with desk(member_with("one two", corpus=corpus, dialect="north"), width=PHONE) as page:
        page.tap("[data-action=more]")
        page.select_option("#dialect", "south")
        page.fill("#note", "a dog barks")
        page.get_by_role("button", name="Noise").tap()
        page.tap("[data-action=more]")
        page.tap("#more [data-action=cut]")
        page.get_by_role("group", name="Start").get_by_label("Move it later").tap()
        page.get_by_role("group", name="End").get_by_label("Move it later").tap()
        assert_sound(page)
        page.tap("#send")
        (a,) = stored(page, 1)
        assert (a.text, a.start_ms, a.end_ms) == ("[noise] one two", 100, 900)
        assert (a.dialect, a.note) == ("south", "a dog barks")


def test_an_admin_alone_can_split_and_join_and_undo_both(desk):
    with desk(member_with("one two", "three", role=Role.ADMIN)) as page:
        before = live()
        page.keyboard.press("Alt+KeyK")
        page.select_option("#split_word", label="two")
        for text in "\u200f", "and one two", "and one ", "and one too", "and one two":
            page.fill("textarea", text)  # the split outlasts its word
            if text == "\u200f":
                page.keyboard.press("Enter")
                expect(page.locator("#notice")).to_contain_text("The text is empty")
        page.keyboard.press("Enter")
        stored(page, 1)
        assert live() == [("and one", 0, 400), ("two", 400, 800), ("three", 800, 1600)]

        page.keyboard.press("Alt+KeyZ")
        stored(page, 2)
        assert live() == before
        page.keyboard.press("Alt+KeyK")
        page.select_option("#join", "after")
        page.click("#send")
        stored(page, 3)
        assert live() == [("and one two three", 0, 1600)]

        page.click("#undo")
        stored(page, 4)
        assert live() == before


@pytest.mark.parametrize("role", [Role.VOLUNTEER, Role.ADMIN])
def test_answers_can_be_undone_and_revised_and_count_once_towards_the_goal(desk, role):
    member = member_with("one", "two", role=role)
    member.user.daily_goal = 2
    member.user.save()
    with desk(member) as page:
        text = page.locator("textarea")
        text.fill("won")
        text.press("Enter")
        stored(page, 1)
        text.press("Alt+KeyZ")
        expect(text).to_have_value("won")
        expect(page.locator("#today")).to_have_text("Today: 0 of 2")
        text.fill("wan")
        text.press("Enter")
        listen(page)
        text.press("Enter")
        expect(page.locator("#notice")).to_contain_text("today's goal")
        stored(page, 4)

        page.click("#rest button")
        assert_sound(page)
        page.get_by_role("button", name="wan").click()
        text.fill("on")
        text.press("Enter")
        answers = stored(page, 5)
        assert [a.text for a in answers] == ["won", "", "wan", "two", "on"]
        assert not any(a.is_proposal for a in answers)
        expect(page.locator("#today")).to_have_text("Today: 2 of 2")
        assert live()[0][0] == ("on" if role == Role.ADMIN else "one")


def test_the_tour_is_shown_once_and_leaving_frees_the_tasks(desk):
    with desk(member_with("one")) as page:
        for _ in range(4):
            page.click("#tour-next")
        page.reload()
        expect(page.locator("#work")).to_be_visible()
        expect(page.locator("#tour")).to_be_hidden()
        page.get_by_role("link", name="Overview").click()
        wait_for(lambda: not Task.objects.exclude(lease_until=None).exists(), 30)


def test_a_lost_audio_file_can_still_be_flagged(desk):
    member = member_with("one")
    member.corpus.recordings.get().path.unlink()
    with desk(member) as page:
        expect(page.locator("#notice")).to_contain_text("could not be loaded")
        page.keyboard.press("Alt+KeyM")
        page.click("[value=bad_audio]")
        assert stored(page, 1)[0].flags == ["bad_audio"]
