"""Fit the network that finds the melody of a recording.

    cargo build --release -p overhear-analysis --example melody_evidence
    python tools/fit_melody.py DATA SOUND_FONT MUSIC > crates/overhear-analysis/src/melody/weights.txt

The committed weights saw:
- 40 of MIR-1K's karaoke mixes with their makers' pitch labels (DATA/songs; every fifth labelled mix
  was held out), each as it is and at two other speeds under further music from the folder MUSIC
  (Debian's asc-music and xmoto-data);
- 45 s of each of 70 POP909 arrangements (DATA/arrangements), played by FluidSynth with TimGM6mb on
  random instruments and labelled by their melody track.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Labelled = tuple[Floats, Floats]
"""Samples, and a MIDI pitch (0 for none) for each frame."""

EVIDENCE = Path(__file__).resolve().parents[1] / "target/release/examples/melody_evidence"
RATE, FRAME_SECONDS, LABEL_SECONDS = 8000, 0.064, 0.02
# These agree with network.rs.
BANDS, PITCHES, FIRST_KEY = 148, 80, 40
HARMONIC_BANDS = [0, 24, 38, 48, 56, 62, 72, 80, 86, 91, 96, 100, 104, 107]
CONTEXT, CUES = [0, 1, 2, 3, 4], 4
SHAPES = [(1 + 3 * len(HARMONIC_BANDS), 16), (16, CUES), (len(CONTEXT) * 3 * CUES, 8), (8, 1)]
STEPS, EXCERPTS, EXCERPT_FRAMES = 9000, 16, 20
LEAD_CHANNEL = 0
LEADS = [0, 4, 11, 19, 21, 22, 24, 26, 40, 42, 52, 53, 56, 60, 65, 66, 68, 71, 73, 80]
BACKINGS = [0, 4, 5, 16, 24, 25, 27, 46, 48, 89]

rng = np.random.default_rng(1)


def decode(path: Path, speed: float = 1) -> Floats:
    raw = ["-ac", "1", "-ar", str(round(RATE / speed / 50) * 50), "-t", "130", "-f", "f32le", "-"]
    done = subprocess.run(["ffmpeg", "-v", "error", "-i", path, *raw], capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.float32)


def sung(labels: Path, speed: float, backing: Floats | None) -> Labelled:
    speed = RATE / (round(RATE / speed / 50) * 50)
    samples, keys = decode(labels.parents[1] / f"mixes/{labels.stem}.ogg", speed), np.loadtxt(labels)
    if backing is not None:
        backing = np.resize(backing, len(samples))
        samples = samples + backing * np.float32(rng.uniform(0.3, 0.9) * samples.std() / backing.std())
        samples[1:] -= np.float32(rng.uniform(-0.9, 0.7)) * samples[:-1]  # a brighter or duller mix
    seconds = (np.arange(len(samples) / RATE / FRAME_SECONDS) + 0.25) * FRAME_SECONDS * speed
    keys = keys[np.clip(np.round(seconds / LABEL_SECONDS - 1).astype(int), 0, len(keys) - 1)]
    return samples, np.where(keys > 0, keys + 12 * np.log2(speed), 0).astype(np.float32)


def played(path: Path, sound_font: Path) -> Labelled:
    """45 s of an arrangement, whose tune is on the first channel."""
    notes: dict[int, list[tuple[float, float, int]]] = {}
    held, now = {}, 0.0
    for message in mido.MidiFile(path):
        now += message.time
        if message.type == "note_on" and message.velocity:
            held[message.channel, message.note] = now
        elif message.type in ("note_on", "note_off") and (message.channel, message.note) in held:
            start = held.pop((message.channel, message.note))
            notes.setdefault(message.channel, []).append((start, now, message.note))
    begin, keys = notes[LEAD_CHANNEL][0][0] - 4, np.zeros(int(45 / FRAME_SECONDS), np.float32)
    shift = int(rng.integers(54, 73) - np.median([key for *_, key in notes[LEAD_CHANNEL]]))
    events = []
    for channel, part in notes.items():
        program = rng.choice(LEADS if channel == LEAD_CHANNEL else BACKINGS)
        events.append((0.0, mido.Message("program_change", channel=channel, program=program)))
        velocity = 110 if channel == LEAD_CHANNEL else int(rng.integers(45, 80))
        for start, end, key in part:
            if begin <= start and end < begin + 45:
                key += shift if channel == LEAD_CHANNEL else (shift + 6) % 12 - 6
                on = mido.Message("note_on", channel=channel, note=key, velocity=velocity)
                events += [(start - begin, on), (end - begin - 0.002, on.copy(velocity=0))]
                if channel == LEAD_CHANNEL:
                    keys[
                        int((start - begin) / FRAME_SECONDS) + 1 : int((end - begin) / FRAME_SECONDS) + 1
                    ] = key
    events.sort(key=lambda event: event[0])
    ticks = np.diff([0] + [round(1000 * seconds) for seconds, _ in events])
    track = mido.MidiTrack(
        message.copy(time=int(tick)) for tick, (_, message) in zip(ticks, events, strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        midi, wav = Path(folder, "in.mid"), Path(folder, "out.wav")
        mido.MidiFile(ticks_per_beat=500, tracks=[track]).save(midi)
        subprocess.run(
            ["fluidsynth", "-niq", "-r16000", "-F", wav, sound_font, midi], capture_output=True, check=True
        )
        return decode(wav), keys


def recordings(data: Path, sound_font: Path, music: Path) -> Iterator[Labelled]:
    backings = sorted(path for path in music.rglob("*") if path.is_file())
    for number, labels in enumerate(sorted((data / "songs/pitch").iterdir())):
        if number % 5 != 4:
            yield sung(labels, 1, None)
            for semitones in (rng.uniform(-3, 0), rng.uniform(1, 6)):
                yield sung(labels, 2 ** (semitones / 12), decode(backings[rng.integers(len(backings))]))
    for path in sorted((data / "arrangements/midi").iterdir())[:70]:
        yield played(path, sound_font)


def examples(samples: Floats, keys: Floats) -> tuple[Floats, Floats]:
    """The network's input, as (frame, kind, band), and the frames' labels."""
    raw = subprocess.run([EVIDENCE], input=samples.tobytes(), capture_output=True, check=True).stdout
    evidence = np.sqrt(np.frombuffer(raw, np.float32).reshape(-1, 3, BANDS)[: len(keys)])
    padding = HARMONIC_BANDS[-1] + PITCHES - BANDS
    return np.pad(evidence, ((0, 0), (0, 0), (0, padding))), keys[: len(evidence)]


def gradients(layers: list[Floats], evidence: Floats, keys: Floats) -> tuple[float, list[Floats]]:
    """Cross-entropy over the pitches and "no melody". `evidence` is (kind, excerpt, frame, band)."""
    frames, inputs = evidence.shape[2] - CONTEXT[-1], []

    def forward(layer: Floats, values: Floats) -> Floats:
        inputs.append(values.reshape(len(values), -1))
        sums: Floats = layer[1:].T @ inputs[-1] + layer[0][:, None]
        return sums.reshape(-1, *values.shape[1:])

    height = np.broadcast_to(
        np.linspace(-1, 1, PITCHES, dtype=np.float32), (1, *evidence.shape[1:3], PITCHES)
    )
    stack = np.concatenate([height] + [evidence[..., band : band + PITCHES] for band in HARMONIC_BANDS])
    cues = np.pad(forward(layers[1], np.maximum(forward(layers[0], stack), 0)), ((0, 0),) * 3 + ((1, 1),))
    taps = [
        np.s_[:, :, frame : frame + frames, pitch : pitch + PITCHES]
        for frame in CONTEXT
        for pitch in range(3)
    ]
    odds = forward(layers[3], np.maximum(forward(layers[2], np.concatenate([cues[tap] for tap in taps])), 0))[
        0
    ]

    keys = keys[:, CONTEXT[-1] // 2 :][:, :frames, None]
    wanted = np.maximum(1 - np.abs(2 * (keys - FIRST_KEY) - np.arange(PITCHES, dtype=np.float32)), 0)
    top = np.maximum(odds.max(-1, keepdims=True), 0)
    log_total = top + np.log(np.exp(odds - top).sum(-1, keepdims=True) + np.exp(-top))
    loss = float(log_total.mean() - (wanted * odds).sum(-1).mean())

    slope, found = (np.exp(odds - log_total) - wanted).reshape(1, -1) / keys.size, []
    for number in (3, 2, 1, 0):
        found.append(np.vstack([slope.sum(1), inputs[number] @ slope.T]))
        if number in (3, 1):
            slope = np.dot(layers[number][1:], slope) * (inputs[number] > 0)
        elif number == 2:
            by_tap, total = (layers[2][1:] @ slope).reshape(len(taps), CUES, *odds.shape), np.zeros_like(cues)
            for tap, part in zip(taps, by_tap, strict=True):
                total[tap] += part
            slope = total[..., 1:-1].reshape(CUES, -1)
    return loss, found[::-1]


def fit(evidence: Floats, keys: Floats) -> list[Floats]:
    """Adam on random excerpts, with a rate that falls to nothing."""
    layers = [rng.normal(0, n**-0.5, (1 + n, units)).astype(np.float32) for n, units in SHAPES]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    losses = []
    for step in range(1, STEPS + 1):
        at = rng.integers(len(keys) - EXCERPT_FRAMES, size=(EXCERPTS, 1)) + np.arange(EXCERPT_FRAMES)
        loss, slopes = gradients(layers, evidence[at].transpose(2, 0, 1, 3), keys[at])
        rate = 0.01 * min(step / 100, 1 - step / STEPS)
        for layer, mean, square, slope in zip(layers, means, squares, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        losses.append(loss)
        if step % 1000 == 0:
            print(f"step {step}: loss {np.mean(losses[-1000:]):.3f}", file=sys.stderr)
    return layers


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the melody network, and print its weights.")
    for name in ("data", "sound_font", "music"):
        parser.add_argument(name, type=Path)
    evidence, keys = zip(*(examples(*each) for each in recordings(**vars(parser.parse_args()))), strict=True)
    layers = fit(np.concatenate(evidence), np.concatenate(keys))
    print("\n\n".join("\n".join(" ".join(f"{w:.4f}" for w in row) for row in layer) for layer in layers))


if __name__ == "__main__":
    main()
