"""faster-whisper as a program, from audio files to stored words with their times.

python -m benchmarks.faster_whisper_peer CONVERTED_MODEL LANGUAGE OUT.jsonl AUDIO...
"""

import json
import sys
from pathlib import Path

from faster_whisper import BatchedInferencePipeline, WhisperModel

from corpus.threads import CORES


def main(model: str, language: str, out: str, *files: str) -> None:
    whisper = BatchedInferencePipeline(
        WhisperModel(model, "cpu", compute_type="int8", cpu_threads=CORES)
    )
    with Path(out).open("w") as stored:
        for file in files:
            segments, _ = whisper.transcribe(file, language, beam_size=1, word_timestamps=True)
            words = [(w.word, w.start, w.end, w.probability) for s in segments for w in s.words]
            print(json.dumps(words), file=stored)


if __name__ == "__main__":
    main(*sys.argv[1:])
