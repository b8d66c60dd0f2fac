"""Makes copies and variants of songs, and scores what `overhear dupes` says of them.

    copy_pairs.py make MUSIC VOICES OUT [--songs N] [--seconds S] [--seed N]
    copy_pairs.py score OUT

A song is a track of MUSIC with solo voices from VOICES over it. Each gets some of the copies and
variants below, in turn. `score` runs the program that `OVERHEAR` names. It needs ffmpeg and numpy.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.floating]
RATE = 44_100
RAW = ["-f", "f32le", "-ar", str(RATE), "-ac", "2"]
MUSIC_SUFFIXES = {".ogg", ".opus", ".mp3", ".flac"}
BACKING_RMS = 0.05
WORD = int(0.4 * RATE)
COPIES_PER_SONG = 7
VARIANTS_PER_SONG = 5

# Each is a file's name, and ffmpeg's options for making it from the song.
COPIES = {
    "64k.mp3": "-b:a 64k",
    "64k.m4a": "-b:a 64k",
    "64k.opus": "-b:a 64k",
    "64k.ogg": "-b:a 64k",
    "64k.wma": "-b:a 64k",
    "padded.mp3": "-af adelay=1337:all=1,apad=pad_dur=2 -b:a 96k",
    "headerless.mp3": "-write_xing 0 -b:a 128k",
    "quiet.mp3": "-af volume=-14dB -q:a 4",
    "48kHz.m4a": "-af adelay=61:all=1 -ar 48000 -b:a 128k",
    "320k.mp3": "-b:a 320k",
    "22kHz.flac": "-ar 22050 -sample_fmt s16",
    "mono.flac": "-ac 1 -sample_fmt s16",
    "dull.flac": "-af lowpass=3000,lowpass=3000 -sample_fmt s16",
    "clipped.flac": "-af volume=20dB -sample_fmt s16",
    "clipped.mp3": "-af volume=18dB,aformat=s16,volume=-3dB -b:a 128k",
}


@dataclass
class Song:
    backing: Audio
    voice: Audio
    other_voice: Audio
    word: slice

    def mix(self) -> Audio:
        return self.backing + self.voice

    def with_word(self, change: Callable[[Audio, Audio], Audio]) -> Audio:
        mix = self.mix()
        mix[self.word] = change(self.backing[self.word], self.voice[self.word])
        return mix


def beep(backing: Audio, _voice: Audio) -> Audio:
    tone = BACKING_RMS * np.sin(2 * np.pi * 1000 / RATE * np.arange(WORD, dtype=np.float32))
    return np.asarray(backing + tone[:, None])


def cut_out(song: Song, samples: int) -> Audio:
    return np.delete(song.mix(), slice(song.word.start, song.word.start + samples), axis=0)


# Each is a name, the audio, and a filter for it.
VARIANTS: dict[str, tuple[Callable[[Song], Audio], str]] = {
    "instrumental": (lambda song: song.backing, "anull"),
    "guide-vocal": (lambda song: song.backing + song.voice / 5, "anull"),
    "other-vocal": (lambda song: song.backing + song.other_voice, "anull"),
    "word-unsung": (lambda song: song.with_word(lambda backing, _: backing), "anull"),
    "word-muted": (lambda song: song.with_word(lambda backing, _: 0 * backing), "anull"),
    "word-beeped": (lambda song: song.with_word(beep), "anull"),
    "word-cut": (lambda song: cut_out(song, WORD), "anull"),
    "bars-cut": (lambda song: cut_out(song, 4 * RATE), "anull"),
    "ends-early": (lambda song: song.mix()[: -3 * RATE], "anull"),
    "fades-early": (Song.mix, "areverse,afade=d=6,areverse"),
    "fast": (Song.mix, f"asetrate={RATE * 1.04:.0f},aresample={RATE}"),
    "slow": (Song.mix, f"asetrate={RATE * 0.995:.0f},aresample={RATE}"),
}


def ffmpeg(*arguments: object, audio: Audio | None = None) -> Audio:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    stdin = b"" if audio is None else audio.astype(np.float32).tobytes()
    output = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(output, np.float32).reshape(-1, 2)


def at_level(audio: Audio, rms: float) -> Audio:
    return audio * np.float32(rms / audio.std())


def sing(voices: list[Audio], samples: int, rng: np.random.Generator) -> Audio:
    voice = np.concatenate([at_level(voices[n], 1) for n in rng.permutation(len(voices))])[:samples]
    return at_level(np.resize(voice, (samples, 2)), BACKING_RMS * 10 ** (rng.uniform(-6, 3) / 20))


def compose(backing: Audio, voices: list[Audio], rng: np.random.Generator) -> Song:
    voice, other_voice = (sing(voices, len(backing), rng) for _ in range(2))
    # The word is the loudest of a few, so that it does not fall in a breath.
    starts = rng.integers(len(backing) // 4, len(backing) * 3 // 4, 4)
    start = max(starts, key=lambda start: float(voice[start : start + WORD].std()))
    return Song(at_level(backing, BACKING_RMS), voice, other_voice, slice(start, start + WORD))


def in_turn(names: list[str], number: int, count: int) -> list[str]:
    return [names[(number * count + step) % len(names)] for step in range(count)]


def write(song: Song, number: int, folder: Path) -> None:
    folder.mkdir(parents=True)
    outputs = ["-sample_fmt", "s16", str(folder / "song.flac")]
    for name in in_turn(list(COPIES), number, COPIES_PER_SONG):
        outputs += [*COPIES[name].split(), str(folder / f"copy-{name}")]
    ffmpeg(*RAW, "-i", "-", *outputs, audio=song.mix())
    for step, name in enumerate(in_turn(list(VARIANTS), number, VARIANTS_PER_SONG)):
        audio, graph = VARIANTS[name]
        suffix, *options = ("mp3 -b:a 128k" if step == 0 else "flac -sample_fmt s16").split()
        path = folder / f"variant-{name}.{suffix}"
        ffmpeg(*RAW, "-i", "-", "-af", graph, *options, path, audio=audio(song))


def make(music: Path, voices: Path, out: Path, songs: int, seconds: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    # Odd and even seeds have different singers.
    solos = [ffmpeg("-i", path, *RAW, "-") for path in sorted(voices.iterdir())[seed % 2 :: 2]]
    tracks = sorted(path for path in music.rglob("*") if path.suffix in MUSIC_SUFFIXES)
    backings = (ffmpeg("-t", seconds, "-i", tracks[n], *RAW, "-") for n in rng.permutation(len(tracks)))
    whole = (audio for audio in backings if len(audio) > (seconds - 1) * RATE)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        writes = [
            pool.submit(write, compose(backing, solos, rng), number, out / f"{number:03}")
            for number, backing in zip(range(songs), whole, strict=False)
        ]
    for done in writes:
        done.result()


def score(folder: Path, database: str) -> None:
    def run(*arguments: str) -> list[list[Path]]:
        command = [os.environ["OVERHEAR"], "--db", database, "--json", *arguments, "--in", str(folder)]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout.splitlines()
        groups = (json.loads(line)["tracks"] for line in lines)
        return [[Path(track["path"]) for track in group] for group in groups]

    def with_song(groups: list[list[Path]]) -> set[Path]:
        songs = ((group, {path.parent for path in group if path.stem == "song"}) for group in groups)
        return {path for group, folders in songs for path in group if path.parent in folders}

    groups = run("dupes")
    duplicates = with_song(groups)
    listed = {path for group in run("dupes", "--partial") for path in group}
    firsts = {group[0] for group in groups}
    counts: Counter[tuple[str, str]] = Counter()
    for path in folder.glob("*/*"):
        name = path.stem if path.name.startswith("variant") else path.name
        facts = {"files": True, "duplicate": path in duplicates, "listed": path in listed}
        facts["first"] = path in firsts
        counts.update((name, fact) for fact, holds in facts.items() if holds)
    columns = ["files", "duplicate", "listed", "first"]
    print(f"{'':24}", *(f"{column:>10}" for column in columns))
    for name in sorted({name for name, _ in counts}):
        print(f"{name:24}", *(f"{counts[name, column]:10}" for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    maker, scorer = commands.add_parser("make"), commands.add_parser("score")
    for name in ("music", "voices", "out"):
        maker.add_argument(name, type=Path)
    for name, default in (("--songs", 60), ("--seconds", 40), ("--seed", 0)):
        maker.add_argument(name, type=int, default=default)
    scorer.add_argument("out", type=Path)
    scorer.add_argument("--db", help="a database to keep between runs")
    given = parser.parse_args()
    if given.command == "make":
        make(given.music, given.voices, given.out, given.songs, given.seconds, given.seed)
    else:
        with tempfile.TemporaryDirectory() as database:
            score(given.out.resolve(), given.db or database)


if __name__ == "__main__":
    main()
