"""How fast the desk is in Chromium, beside Label Studio, on loopback and on a slow link."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any
from uuid import uuid4

import soundfile
from playwright.sync_api import Browser, CDPSession, Page

from benchmarks import label_studio
from benchmarks.figure import Figure
from benchmarks.site import Site, chromium, scratch_site

MODEL = "facebook/wav2vec2-base-960h"  # gives the words their times, so the desk has all to draw
CLIPS = 32
ROUNDS, SLOW_ROUNDS = 15, 5
SLOW = {"offline": False, "latency": 150, "downloadThroughput": 200_000, "uploadThroughput": 93_750}
PATIENCE_MS = 180_000
CALM_MS = 1500  # before each turn, for the other tool to finish drawing and fetching
# The same probe times both tools. A clip is ready when it can play from where it is to start.
PROBE = """
window.ready = [];
addEventListener("keydown", (e) => e.key === "Enter" && (window.pressed = e.timeStamp), true);
for (const name of ["canplay", "seeked"]) document.addEventListener(name, ({ target }) => {
  if (target.readyState < 3 || target.seeking || ready.at(-1)?.src === target.currentSrc) return;
  ready.push({ src: target.currentSrc, at: performance.now(), pressed: window.pressed });
}, true);
"""


@dataclass
class Tool:
    """A signed-in page with an empty cache, and how to work it."""

    page: Page
    address: str
    listen: Callable[[Page], None]
    submit: str
    clips: int = 0

    def __post_init__(self) -> None:
        self.session: CDPSession = self.page.context.new_cdp_session(self.page)
        self.session.send("Network.enable")
        self.session.send("Network.clearBrowserCache")
        self.page.add_init_script(PROBE)

    def first_load(self, *, slow: bool) -> tuple[float, float]:
        """Milliseconds to the first audio, and kilobytes of script and style sent."""
        if slow:
            self.session.send("Network.emulateNetworkConditions", SLOW)
        self.page.goto(self.address, wait_until="commit")
        ready_ms = self._next_ready()["at"]
        sizes = self.page.evaluate(
            """performance.getEntriesByType("resource")
                 .filter((e) => /\\.(js|css)(\\?|$)/.test(e.name)).map((e) => e.transferSize)"""
        )
        return ready_ms, sum(sizes) / 1000

    def accept(self) -> float:
        """Listen, accept, and return the milliseconds until the next audio is ready."""
        self.listen(self.page)
        self.page.wait_for_timeout(CALM_MS)
        self.page.keyboard.press(self.submit)
        ready = self._next_ready()
        return float(ready["at"] - ready["pressed"])

    def _next_ready(self) -> dict[str, Any]:
        self.clips += 1
        return dict(_when(self.page, f"window.ready?.[{self.clips - 1}]"))


def run(data: Path) -> Iterator[Figure]:
    with scratch_site() as site, label_studio.running() as peer, chromium() as browser:
        clips = _prepare(data / "librispeech-test", site, peer.audio)
        project = peer.project(clips)
        with site.serving():
            with _both(browser, site, peer, project) as tools:
                yield from _on_loopback(*tools)
                yield from _actions(tools[0])
            with _both(browser, site, peer, project) as tools:
                yield from _on_a_slow_link(*tools)


def _on_loopback(ours: Tool, theirs: Tool) -> Iterator[Figure]:
    _, our_kb = ours.first_load(slow=False)
    _, their_kb = theirs.first_load(slow=False)
    yield Figure.at_most("script and style on a first load, KB", our_kb, 100)
    yield Figure("Label Studio: script and style on a first load, KB", their_kb)
    our_ms, their_ms = _take_turns(ours, theirs, ROUNDS)
    yield Figure.at_most("Enter to next audio ready, median ms", our_ms, 50)
    yield Figure("Label Studio: submit to next audio ready, median ms", their_ms)
    yield Figure.at_least("next audio, times faster than Label Studio", their_ms / our_ms, 10)


def _on_a_slow_link(ours: Tool, theirs: Tool) -> Iterator[Figure]:
    yield Figure.at_most("slow link: first audio, s", ours.first_load(slow=True)[0] / 1000, 2)
    yield Figure("Label Studio, slow link: first audio, s", theirs.first_load(slow=True)[0] / 1000)
    our_ms, their_ms = _take_turns(ours, theirs, SLOW_ROUNDS)
    yield Figure.at_most("slow link: Enter to next audio ready, median ms", our_ms, 100)
    yield Figure("Label Studio, slow link: submit to next audio ready, median ms", their_ms)


def _take_turns(ours: Tool, theirs: Tool, rounds: int) -> tuple[float, float]:
    times = [(ours.accept(), theirs.accept()) for _ in range(rounds)]
    return median(pair[0] for pair in times), median(pair[1] for pair in times)


def _actions(ours: Tool) -> Iterator[Figure]:
    """Count the keys and clicks, typing apart, from a clip's arrival until its answer is stored."""
    page = ours.page
    page.evaluate(
        """for (const name of ["keydown", "pointerdown"])
             addEventListener(name, (e) => e.key?.length === 1 || window.actions++, true)"""
    )
    for name, typed in ("accept", ""), ("correct, besides typing", "well "):
        page.evaluate("window.actions = 0")
        shown, task = page.input_value("textarea"), page.get_attribute("#desk", "data-task")
        page.keyboard.type(typed)
        with page.expect_response(f"**/tasks/{task}/answers/") as sent:
            ours.accept()
        answer = sent.value.request.post_data_json
        if sent.value.status != 201 or not answer or answer["text"] != typed + shown:
            raise RuntimeError(f"The answer was not stored as it was given: {answer}")
        yield Figure.at_most(f"actions to {name}", page.evaluate("actions"), 1)


@contextmanager
def _both(
    browser: Browser, site: Site, peer: label_studio.LabelStudio, project: int
) -> Iterator[tuple[Tool, Tool]]:
    with browser.new_context() as one, browser.new_context() as other:
        ours, theirs = one.new_page(), other.new_page()
        for page in ours, theirs:
            page.set_default_timeout(PATIENCE_MS)
        # As an admin, whose answers settle at once: the most work that an answer gives the server.
        # The account is new each time, so that its clips have not been cut yet.
        site.sign_in(ours, f"listener-{uuid4().hex[:8]}", "bench", "admin")
        peer.sign_in(theirs)
        stream = f"{peer.url}/projects/{project}/data?labeling=1"
        yield (
            Tool(ours, f"{site.url}/c/bench/proofread/", _listen_through, "Enter"),
            Tool(theirs, stream, _let_settle, "Control+Enter"),
        )


def _listen_through(page: Page) -> None:
    """At double speed, which halves the time that the desk has to fetch ahead."""
    page.evaluate("document.querySelector('audio').playbackRate = 2")
    # A browser plays no first clip by itself until the page has been touched.
    if page.evaluate("ready.length === 1 && !document.querySelector('audio').played.length"):
        page.keyboard.press("Alt+KeyR")
    _when(page, "document.getElementById('send').dataset.state !== 'listen-first'")
    _when(page, "document.querySelector('audio').paused")


def _let_settle(page: Page) -> None:
    """Label Studio has had the length of our clip to itself, and fetches nothing while it plays."""
    page.get_by_role("button", name="submit").first.wait_for()


def _when(page: Page, expression: str) -> Any:
    for _ in range(PATIENCE_MS // 100):
        # Looking seldom costs the pages less, and the probe has the exact times.
        page.wait_for_timeout(100)
        if value := page.evaluate(expression):
            return value
    raise TimeoutError(f"{page.url}: {expression}")


def _prepare(folder: Path, site: Site, peer_audio: Path) -> list[tuple[str, str]]:
    """Give both tools the same utterances, as MP3. Returns the peer's files with their texts."""
    lines = (folder / "reference.jsonl").read_text().splitlines()[:CLIPS]
    rows = [json.loads(line) for line in lines]
    for number, row in enumerate(rows):
        row["audio_filepath"] = str(folder / row["audio_filepath"])
        with soundfile.SoundFile(row["audio_filepath"]) as recording:
            rate = recording.samplerate
            recording.seek(round(row["offset"] * rate))
            samples = recording.read(round(row["duration"] * rate))
        soundfile.write(peer_audio / f"{number}.mp3", samples, rate)
    with tempfile.TemporaryDirectory() as scratch:
        manifest = Path(scratch, "bench.jsonl")
        manifest.write_text("\n".join(map(json.dumps, rows)))
        site.earmark("ingest", "bench", manifest, "--language", "en", "--allow", folder)
    site.earmark("process", "bench", "--model", MODEL)
    return [(f"{number}.mp3", row["text"]) for number, row in enumerate(rows)]
