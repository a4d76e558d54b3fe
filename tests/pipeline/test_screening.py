import json

import pytest
from django.core.management import CommandError, call_command

from corpus.errors import Refusal
from corpus.models import Recording, ScreenedFile
from corpus.policy import Policy
from pipeline import screening
from tests import sounds

pytestmark = pytest.mark.django_db

INFO = {
    "extractor": "youtube",
    "channel": "Kitchen talk",
    "channel_id": "UC1",
    "license": "Creative Commons Attribution license (reuse allowed)",
    "upload_date": "20240531",
    "categories": ["Howto & Style"],
}
RULES = ["licences=creative commons", "published_from=2024-01-01", "min_file_seconds=2"]


def ingest(*arguments):
    call_command("ingest", "talks", *map(str, arguments), "--language", "en")


def test_files_are_screened_by_what_yt_dlp_wrote_and_can_come_in_later(tmp_path, capsys):
    videos = {
        "good": {},
        "blocked": {"channel_id": "UC2"},
        "reserved": {"license": None},
        "old": {"upload_date": "20191231"},
        "brief": {},
    }
    for seed, (name, differences) in enumerate(videos.items()):
        sounds.save(tmp_path / f"{name} v1.2.opus", sounds.noise(1 if name == "brief" else 3, seed))
        (tmp_path / f"{name} v1.2.info.json").write_text(json.dumps(INFO | differences))
    call_command("policy", "talks", *RULES, "blocked_ids=uc2, UC9")
    ingest(tmp_path, "--dry-run")
    assert "added 1 recording (3 s); screened out 4 files" in capsys.readouterr().err
    assert not ScreenedFile.objects.exists()
    ingest(tmp_path)
    source = Recording.objects.get(name="good v1.2").source
    assert (source.name, source.title) == ("UC1", "Kitchen talk")
    assert (source.kind, source.category) == ("video", "Howto & Style")
    reasons = ScreenedFile.objects.order_by("path").values_list("reason", flat=True)
    assert list(reasons) == ["identifier", "length", "date", "licence"]
    call_command("policy", "talks", "published_from=")
    ingest(tmp_path)
    assert (Recording.objects.count(), ScreenedFile.objects.count()) == (2, 3)


def test_a_table_gives_channel_kind_and_dialect(tmp_path):
    sounds.save(tmp_path / "ep1.mp3", sounds.noise(3))
    table = tmp_path / "about.csv"
    table.write_text("File;Show;Kind;Dialect;Date\nep1.mp3;Evening;Podcast;EGY;2024/05/31\n")
    ingest(tmp_path, "--sources", table)
    recording = Recording.objects.get()
    assert (recording.source.name, recording.source.kind) == ("Evening", "podcast")
    assert recording.dialect == "EGY"


def test_a_row_that_matches_no_file_is_reported_and_the_audio_goes_in(tmp_path, capsys):
    sounds.save(tmp_path / "ep1.mp3", sounds.noise(1))
    (tmp_path / "about.csv").write_text("file,licence\nep1,CC0\nepp2.mp3,CC0\n")
    with pytest.raises(CommandError, match="1 refused"):
        ingest(tmp_path, "--sources", tmp_path / "about.csv")
    assert "line 3: 'epp2.mp3' is none of" in capsys.readouterr().err
    assert Recording.objects.get().licence == "CC0"


def test_a_date_that_could_be_read_two_ways_is_refused(tmp_path):
    (tmp_path / "about.csv").write_text("file,date\nep1,01/02/2024\n")
    with pytest.raises(CommandError, match="line 2: write the date '01/02/2024' year first"):
        ingest(tmp_path, "--sources", tmp_path / "about.csv")


def test_files_of_one_name_get_the_row_of_their_own_folder(tmp_path):
    table = tmp_path / "about.csv"
    rows = ["emma/01.mp3,CC0", "./dune/01,Reserved", "C:\\books\\kim\\02.mp3,CC-BY", "03,A", "03,B"]
    table.write_text("\n".join(["file,licence", *rows]))
    listed = screening.read_table(table)
    files = ["emma/01.mp3", "dune/01.mp3", "other/01.mp3", "copy/02.mp3"]
    licences = [screening.about(tmp_path / file, listed).licence for file in files]
    assert licences == ["CC0", "Reserved", "", "CC-BY"]
    with pytest.raises(Refusal, match="rows that differ for 03"):
        screening.about(tmp_path / "03.mp3", listed)


def test_a_row_that_gives_only_a_dialect_does_not_let_a_blocked_channel_in(tmp_path):
    sounds.save(tmp_path / "ep1.opus", sounds.noise(1))
    (tmp_path / "ep1.info.json").write_text(json.dumps(INFO))
    (tmp_path / "about.csv").write_text("file,dialect\nep1,EGY\n")
    call_command("policy", "talks", "blocked_ids=UC1", "--dialect", "EGY")
    ingest(tmp_path, "--sources", tmp_path / "about.csv")
    assert ScreenedFile.objects.get().reason == "identifier"


@pytest.mark.parametrize(
    ("licence", "reason"),
    [
        *((name, None) for name in ("CC-BY-4.0", "CC-BY-ND")),
        *((name, "licence") for name in ("CC-BY-NC-4.0", "CC-BY-NC4.0", "CC-BY Non Commercial")),
    ],
)
def test_a_restricted_licence_must_be_named(licence, reason):
    rules = Policy(licences="cc-by, cc-by-nd")
    assert screening.reason(screening.About(licence=licence), "talk", rules) == reason
