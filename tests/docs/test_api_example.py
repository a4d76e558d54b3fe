"""The API's example, run by a shell as it is printed, against `earmark start`."""

import gzip
import subprocess
import zipfile
from urllib.parse import urlsplit

from corpus.audio import decode
from tests import servers, sounds
from tests.docs.manual import blocks
from tests.install import Install

# What the pages do before the example begins.
PREPARE = """
from corpus import tokens
from corpus.models import Role
from tests import make
admin = make.member(make.corpus(model="openai/whisper-tiny"), role=Role.ADMIN)
print(tokens.make(admin.user, "example", may_write=True))
"""


def test_the_example_takes_a_file_to_a_download(tmp_path):
    for name in "curl", "jq":
        servers.program(name)
    sounds.save(tmp_path / "talk.mp3", decode.read(sounds.DEMO / "en" / "bakery.opus", 0, 11_000))
    install = Install(tmp_path)
    with install.started() as (_, link):
        token = install.run("shell", "--no-imports", "--command", PREPARE).strip()
        script = blocks("docs/api.md", "sh")[0].replace("localhost:8000", urlsplit(link).netloc)
        command = ["bash", "-o", "pipefail", "-exc", script]
        environment = install.environment | {"TOKEN": token, "no_proxy": "*"}
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
    with zipfile.ZipFile(tmp_path / "lhotse.zip") as download:
        cuts = [name for name in download.namelist() if name.endswith(".jsonl.gz")]
        assert any(b"The boats came in." in gzip.decompress(download.read(name)) for name in cuts)
