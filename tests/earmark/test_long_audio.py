import sqlite3
import sys
from contextlib import closing

import numpy as np
import soundfile

from corpus.speech import SAMPLE_RATE
from tests import imports
from tests.install import CHECKOUT, Install

# From a small process, because a child's peak begins at its parent's.
PEAK_MIB = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def test_ten_hours_of_silence_are_streamed_and_give_no_segments(tmp_path):
    with soundfile.SoundFile(tmp_path / "night.flac", "w", SAMPLE_RATE, 1) as file:
        for _ in range(600):
            file.write(np.zeros(60 * SAMPLE_RATE, np.int16))
    # A manifest leaves it where it lies, which spares half a minute of encoding.
    manifest = imports.jsonl(tmp_path / "all.jsonl", {"audio_filepath": "night.flac"})
    measured = Install(tmp_path, (sys.executable, "-c", PEAK_MIB, CHECKOUT / "manage.py"))
    for command in ("ingest", "night", manifest, "--check-audio"), ("process", "night"):
        assert int(measured.run(*command).split()[-1]) < 500  # its samples alone are 1,100
    with closing(sqlite3.connect(tmp_path / "home" / "earmark.sqlite3")) as database:
        heard = database.execute("SELECT state, done FROM corpus_job WHERE kind = 'label'")
        assert heard.fetchall() == [("done", 36_000_000)]
    assert Install(tmp_path).segments("night") == []
