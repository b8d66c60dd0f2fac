"""Fit the two small networks of `find`, or measure its misses against its false matches.

    cargo build --release --workspace --exclude overhear-py --bins --examples
    python tools/fit_clips.py map MUSIC VOICES > crates/overhear-analysis/src/evidence_map/weights.txt
    python tools/fit_clips.py judge MUSIC VOICES DB > crates/overhear-search/src/kinds/clip/judge/weights.txt
    python tools/fit_clips.py curve MUSIC VOICES DB

Build again between the steps. DB is an index of MUSIC, and VOICES has a long file for each speaker.
MUSIC has a folder for each source. Tracks of one source may share passages, so a clip of unknown
music is one whose source is left out. Under `same-samples`, which same_samples.py writes, only the
clip's own track is left out.

The committed weights saw the music in Debian's ufoai-music, supertuxkart-data, freedroidrpg-data,
megaglest-data, neverball-common, frozen-bubble-data and fretsonfire-songs-*, the pieces of
same_samples.py with seed 0 on TimGM6mb and ASAP's performances, and the voices in
asterisk-core-sounds-es-wav and -fr-wav.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from clip_damage import RATE, RUN_UP, Audio, Damage, cut, decode, files
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Answer = dict[str, Any]

EXAMPLES = Path(__file__).resolve().parents[1] / "target/release/examples"
SAME_SAMPLES = "same-samples"
# These agree with evidence_map/ and clip/judge/.
CUES, HIDDEN_UNITS, HAS_RIVALS_CUE = 18, 16, 22
# From cross-validation. False matches must be far rarer than misses, and faint clips matter most.
WRONG_WEIGHT, FAINT_WEIGHT, JUDGE_DECAY = 5, 3, 2e-4
LENGTHS = [1, 1, 1.5, 2, 2, 3, 3, 4, 5, 7, 10]
DAMAGES = {"clean": 0.27, "hiss": 0.1, "room": 0.28, "phone": 0.2, "bed": 0.15}
MAP_CLIPS, KNOWN_CLIPS, UNKNOWN_CLIPS = 4000, 8000, 10000
CURVE_KNOWN_CLIPS = 1000

rng = np.random.default_rng(1)


@dataclass
class Clip:
    track: Path
    damage: str
    clean: Audio
    damaged: Audio


def clips(music: Path, voices: Path, count: int, damages: dict[str, float], warps: bool) -> Iterator[Clip]:
    tracks, damage = files(music), Damage([decode(path) for path in files(voices)], rng)
    chances = np.array(list(damages.values())) / sum(damages.values())
    while count:
        track, kind = tracks[rng.integers(len(tracks))], str(rng.choice(list(damages), p=chances))
        warp = rng.choice([1, 1.12, 2], p=[0.6, 0.2, 0.2]) if warps and kind in ("clean", "hiss") else 1
        audio = cut(track, rng.choice(LENGTHS), warp, rng)
        if audio is not None:
            count -= 1
            yield Clip(track, kind, audio[RUN_UP:], getattr(damage, kind)(audio)[RUN_UP:])


def write_samples(file: IO[bytes], audio: Audio) -> None:
    file.write(np.uint32(len(audio)).tobytes() + (0.5 * audio / abs(audio).max()).astype("<f4").tobytes())


def fit(inputs: Floats, labels: Floats, weights: Floats, decay: float, steps: int) -> None:
    """Prints the layers that minimise weighted cross-entropy, by Adam with a rate that falls to nothing."""
    centre, scale = inputs.mean(0), inputs.std(0) + 1e-3
    inputs = (inputs - centre) / scale
    shapes = [(inputs.shape[1], HIDDEN_UNITS), (HIDDEN_UNITS, 1)]
    layers = [rng.normal(0, 0.5 / n**0.5, (1 + n, units)).astype(np.float32) for n, units in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, steps + 1):
        at = rng.integers(len(inputs), size=2048)
        hidden = np.maximum(inputs[at] @ layers[0][1:] + layers[0][0], 0)
        chances = 0.5 + 0.5 * np.tanh((hidden @ layers[1][1:] + layers[1][0]) / 2)
        outer = (chances - labels[at, None]) * weights[at, None] / len(at)
        inner = outer @ layers[1][1:].T * (hidden > 0)
        for layer, mean, square, values, slope in zip(
            layers, means, squares, (inputs[at], hidden), (inner, outer), strict=True
        ):
            slope = np.vstack([slope.sum(0), values.T @ slope + decay * layer[1:]])
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= 0.01 * (1 - step / steps) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    layers[0][1:] /= scale[:, None]
    layers[0][0] -= centre @ layers[0][1:]
    print("\n\n".join("\n".join(" ".join(f"{w:.4f}" for w in row) for row in layer) for layer in layers))


def fit_map(music: Path, voices: Path) -> None:
    """Tells a clip's own peaks from those of other music. The map matters only in faint clips."""
    with tempfile.TemporaryFile() as pairs:
        for clip in clips(music, voices, MAP_CLIPS, DAMAGES | {"clean": 0.03, "hiss": 0.03}, warps=False):
            write_samples(pairs, clip.clean[: 5 * RATE])
            write_samples(pairs, clip.damaged[: 5 * RATE])
        pairs.seek(0)
        raw = subprocess.run([EXAMPLES / "evidence_cues"], stdin=pairs, stdout=subprocess.PIPE, check=True)
    rows = np.frombuffer(raw.stdout, np.float32).reshape(-1, CUES + 1)
    fit(rows[:, :CUES], rows[:, CUES], np.ones(len(rows), np.float32), decay=0, steps=10_000)


def examine(music: Path, voices: Path, db: Path, count: int, is_known: bool, coarse: float) -> list[Answer]:
    """For each clip, its track and its candidates. A share of the clips is searched as a peer gets them."""
    answers = []
    command = [EXAMPLES / "clip_candidates", db]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as search:
        assert search.stdin and search.stdout
        for clip in clips(music, voices, count, DAMAGES, warps=True):
            source = music.resolve() / clip.track.relative_to(music.resolve()).parts[0]
            left_out = "" if is_known else clip.track if source.name == SAME_SAMPLES else source
            search.stdin.write(f"{int(rng.random() < coarse)}{left_out}\n".encode())
            write_samples(search.stdin, clip.damaged)
            search.stdin.flush()
            about = {"track": str(clip.track), "damage": clip.damage, "seconds": len(clip.damaged) / RATE}
            answers.append(about | {"candidates": json.loads(search.stdout.readline())})
    return answers


def fit_judge(known: list[Answer], unknown: list[Answer]) -> None:
    """Tells a clip's best place in its own track from the candidates of unknown clips."""
    rows = []
    for answer in known:
        weight = 1 if answer["damage"] in ("clean", "hiss") else FAINT_WEIGHT
        for has_rivals in (0, 1):
            own = (it for it in answer["candidates"] if it["path"] == answer["track"])
            if places := [it for it in own if it["cues"][HAS_RIVALS_CUE] == has_rivals]:
                rows.append([*max(places, key=lambda it: it["evidence"])["cues"], 1, weight])
    rows += [[*it["cues"], 0, WRONG_WEIGHT] for answer in unknown for it in answer["candidates"]]
    table = np.array(rows, np.float32)
    fit(table[:, :-2], table[:, -2], table[:, -1], decay=JUDGE_DECAY, steps=10_000)


def print_curve(known: list[Answer], unknown: list[Answer]) -> None:
    def best(answer: Answer, path: str | None = None) -> float:
        margins = (it["margin"] for it in answer["candidates"] if path in (None, it["path"]))
        return float(max(margins, default=-np.inf))

    print(f"| Threshold | Misses of {len(known):,} | False matches of {len(unknown):,} |\n|---|---|---|")
    for shift in (-4, -3, -2, -1, 0, 1, 2):
        misses = sum(best(answer, answer["track"]) < shift for answer in known)
        print(f"| {shift:+} | {misses / len(known):.1%} | {sum(best(it) >= shift for it in unknown)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["map", "judge", "curve"])
    parser.add_argument("music", type=Path)
    parser.add_argument("voices", type=Path)
    parser.add_argument("db", type=Path, nargs="?")
    given = parser.parse_args()
    data = (given.music, given.voices, given.db)
    if given.job == "map":
        fit_map(given.music, given.voices)
    elif given.job == "judge":
        fit_judge(examine(*data, KNOWN_CLIPS, True, 0.15), examine(*data, UNKNOWN_CLIPS, False, 0.15))
    else:
        print_curve(examine(*data, CURVE_KNOWN_CLIPS, True, 0), examine(*data, UNKNOWN_CLIPS, False, 0))


if __name__ == "__main__":
    main()
