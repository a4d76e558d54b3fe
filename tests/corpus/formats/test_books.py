import zipfile

import pytest

from corpus.errors import Refusal
from corpus.formats import books

PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf"><manifest>
<item id="a" href="text/a.xhtml" media-type="application/xhtml+xml"/>
<item id="b" href="text/b%20b.xhtml" media-type="application/xhtml+xml"/>
</manifest><spine><itemref idref="b"/><itemref idref="a"/></spine></package>"""


def epub(path, **changes):
    members = {
        "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
        "OPS/book.opf": PACKAGE,
        "OPS/text/a.xhtml": "<html><title/><body><p>Then the café shut.</p></body></html>",
        "OPS/text/b b.xhtml": "<html><body><h1>One</h1><p>It began.</p></body></html>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | changes).items():
            archive.writestr(name, content)
    return path


def test_plain_text_keeps_its_bytes(tmp_path):
    content = "  Café\r\n\r\n“au  lait” --> \t<b>1</b>\n".encode()
    (tmp_path / "a.txt").write_bytes(content)
    assert books.read(tmp_path / "a.txt").encode() == content


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("A long day.\n10:30 -> 11:45 to town\nThe end.", None),
        ("[00:00.000 --> 00:04.000]  And so\n[00:04.000 --> 00:05.000]  42\n", "And so\n42\n"),
        ("Episode 4\r\n\r\n1\r\n00:00:01,000 --> \u200f00:00:02,000\r\nنعم\r\n", "نعم\n"),
    ],
)
def test_plain_text_is_captions_only_if_it_begins_as_they_do(tmp_path, written, read):
    (tmp_path / "a.txt").write_bytes(written.encode())
    assert books.read(tmp_path / "a.txt") == (read or written)


def test_a_page_gives_the_text_that_a_reader_sees(tmp_path):
    (tmp_path / "a.HTML").write_text(
        "<title>Tab</title><style>p {}</style><script>if (1<2) go()</script><!-- no -->"
        "<h1>Salt &amp; pepper</h1>"
        "<p><span>O</span>nce\n  upon<br>a time<p><ruby>漢<rt>kan</ruby>字"
    )
    assert books.read(tmp_path / "a.HTML") == "Salt & pepper\n\nOnce upon\na time\n\n漢字\n\n"


def test_an_epub_is_read_in_the_order_of_its_spine(tmp_path):
    assert books.read(epub(tmp_path / "a.epub")) == "One\n\nIt began.\n\nThen the café shut.\n\n"


def test_an_epub_that_unpacks_past_the_limit_or_is_locked_is_refused(tmp_path, monkeypatch):
    listing = '<encryption><CipherReference URI="OPS/text/a.xhtml"/></encryption>'
    with pytest.raises(Refusal, match="DRM"):
        books.read(epub(tmp_path / "a.epub", **{"META-INF/encryption.xml": listing}))
    monkeypatch.setattr(books, "MAX_BYTES", 2**20)
    with pytest.raises(Refusal, match=r"a\.epub: over the limit of 1 MB"):
        books.read(epub(tmp_path / "a.epub", **{"OPS/text/a.xhtml": "a " * 2**20}))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b" \n", "no words"),
        ("a.epub", b"not a zip", "not an EPUB"),
        ("a.srt", b"just some words", "no cue"),
        ("a.pdf", b"%PDF-1.7 words", "not plain text"),
        ("a.txt", bytes(range(256)), "text"),
    ],
)
def test_what_is_no_text_is_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal, match=f"{name}: .*{cause}"):
        books.read(tmp_path / name)


def test_broken_markup_is_read_as_a_browser_reads_it(tmp_path):
    (tmp_path / "a.html").write_text("<p>One <![9 x> two</x><p>Three</html><p>Four")
    assert books.read(tmp_path / "a.html").split() == ["One", "two", "Three", "Four"]


def test_a_page_that_is_nested_without_end_is_refused(tmp_path):
    (tmp_path / "a.html").write_text("<b>" * 6000 + "deep")
    with pytest.raises(Refusal, match=r"a\.html: its elements are nested over 5,000"):
        books.read(tmp_path / "a.html")
