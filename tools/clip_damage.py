"""Cuts clips from music, and damages them as rooms, small loudspeakers, talk and edits do.

The rooms and noises are synthetic, so that measured ones remain for testing.
"""

import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Audio = NDArray[np.floating]
Gain = Callable[[Audio], Audio]
"""An amplitude for each frequency in hertz."""

RATE = 8000
RUN_UP = 2 * RATE
"""Samples that play before a clip starts, so that the room is already ringing."""
MAX_TRACK_SECONDS = 150
MIN_RMS = 0.005


def files(folder: Path) -> list[Path]:
    return sorted(path.resolve() for path in folder.rglob("*") if path.is_file())


@cache
def decode(path: Path) -> Audio:
    raw = ["-t", str(MAX_TRACK_SECONDS), "-ac", "1", "-ar", str(RATE), "-f", "f32le", "-"]
    done = subprocess.run(["ffmpeg", "-v", "error", "-i", path, *raw], capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.float32)


def rms(audio: Audio) -> float:
    return float(np.sqrt(np.mean(audio * audio))) + 1e-9


def mixed(music: Audio, noise: Audio, snr_db: float) -> Audio:
    return music + noise * np.float32(rms(music) / rms(noise) * 10 ** (-snr_db / 20))


def filtered(audio: Audio, gain: Gain) -> Audio:
    size = 1 << (len(audio) - 1).bit_length()
    gains = gain(np.fft.rfftfreq(size, 1 / RATE) + 1).astype(np.float32)
    return np.fft.irfft(np.fft.rfft(audio, size) * gains, size)[: len(audio)]


def through(audio: Audio, response: Audio) -> Audio:
    """The tail wraps round into the run-up, which is cut off."""
    size = 1 << (len(audio) - 1).bit_length()
    return np.fft.irfft(np.fft.rfft(audio, size) * np.fft.rfft(response, size), size)[: len(audio)]


def resampled(audio: Audio, speed: float) -> Audio:
    size = len(audio) // 512 * 512
    return np.fft.irfft(np.fft.rfft(audio[:size]), round(size / speed / 8) * 8)


def stretched(audio: Audio, tempo: float) -> Audio:
    """Overlaps and adds pieces, each taken from where it best continues the one before."""
    size, hop, reach = 512, 256, 80
    window = np.hanning(size).astype(np.float32)
    out, taken = np.zeros(int(len(audio) / tempo) + size, np.float32), 0
    for at in range(0, int((len(audio) - 2 * size - 2 * reach) / tempo), hop):
        first = int(at * tempo)
        likeness = np.correlate(audio[first : first + hop + 2 * reach], audio[taken + hop : taken + size])
        taken = first + int(likeness.argmax())
        out[at : at + size] += window * audio[taken : taken + size]
    return out


class Damage:
    """Each method takes a clip with its run-up, and returns the same length."""

    def __init__(self, voices: list[Audio], rng: Generator) -> None:
        self.voices, self.rng = voices, rng

    def colour(self, spread_db: float) -> Gain:
        knots = self.rng.normal(0, spread_db, 8)
        return lambda hertz: 10 ** (np.interp(np.log(hertz), np.linspace(4.4, 8.3, 8), knots) / 20)

    def wavering(self, size: int, changes_per_second: float) -> Audio:
        knots = self.rng.standard_normal(2 + int(size / RATE * changes_per_second))
        return np.interp(np.arange(size), np.linspace(0, size, len(knots)), knots).astype(np.float32)

    def response(self) -> Audio:
        decay_seconds = np.exp(self.rng.uniform(np.log(0.25), np.log(2.5)))
        seconds = np.arange(int(min(decay_seconds, 1.5) * RATE)) / RATE
        response = self.rng.standard_normal(len(seconds)) * 10 ** (-3 * seconds / decay_seconds)
        response[0] = np.linalg.norm(response) * 10 ** (self.rng.uniform(-14, 6) / 20)
        return np.asarray(response, np.float32)

    def talk(self, size: int) -> Audio:
        """One speaker, played at another speed so that it stands for others."""
        voice = self.voices[self.rng.integers(len(self.voices))]
        places = np.arange(size) * self.rng.uniform(0.65, 1.15)
        part = voice[self.rng.integers(len(voice) - 2 * size) :][: 2 * size]
        return np.asarray(np.interp(places, np.arange(2 * size), part), np.float32)

    def noise(self, size: int, response: Audio) -> Audio:
        """A crowd, or a hiss that may waver or have an engine in it."""
        kind, colour, slope = self.rng.random(), self.colour(5), self.rng.random()
        if kind < 0.45:
            return through(np.sum([self.talk(size) for _ in range(self.rng.integers(3, 9))], 0), response)
        hiss = self.rng.standard_normal(size, np.float32)
        if kind < 0.6:
            hiss *= np.exp(0.8 * self.wavering(size, self.rng.uniform(1, 40)))
        elif kind < 0.75:
            turns = np.cumsum(self.rng.uniform(60, 200) * np.exp(0.05 * self.wavering(size, 2))) / RATE
            hiss += self.rng.uniform(8, 30) * np.diff(np.floor(turns), prepend=0).astype(np.float32)
        return filtered(hiss, lambda hertz: colour(hertz) / np.maximum(hertz, 100) ** slope)

    def heard(self, audio: Audio, speaker: Gain, snr_db: float) -> Audio:
        response = self.response()
        played = through(filtered(audio, speaker), response)
        both = mixed(played, self.noise(len(audio), response), snr_db)
        return filtered(both, lambda hertz: (1 + (150 / hertz) ** 4) ** -0.5)

    def clean(self, audio: Audio) -> Audio:
        return audio

    def hiss(self, audio: Audio) -> Audio:
        return mixed(audio, self.noise(len(audio), np.ones(1, np.float32)), self.rng.uniform(-3, 20))

    def room(self, audio: Audio) -> Audio:
        return self.heard(audio, self.colour(3), self.rng.uniform(-5, 12))

    def phone(self, audio: Audio) -> Audio:
        colour, cutoff = self.colour(4), self.rng.uniform(500, 1800)
        speaker: Gain = lambda hertz: colour(hertz) / np.sqrt(1 + (cutoff / hertz) ** 6)  # noqa: E731
        return self.heard(audio, speaker, self.rng.uniform(-16, 0))

    def bed(self, audio: Audio) -> Audio:
        return mixed(audio, self.talk(len(audio)), self.rng.uniform(-26, -8))


def cut(track: Path, seconds: float, warp: float, rng: Generator) -> Audio | None:
    """A clip with its run-up, at a tempo, pitch or speed that is up to `warp` times the track's."""
    size, factor = RUN_UP + round(seconds * RATE), warp ** rng.uniform(-1, 1)
    audio, needed = decode(track), round(size * max(factor, 1)) + 4000
    if len(audio) <= needed:
        return None
    audio = audio[rng.integers(len(audio) - needed) :][:needed]
    if warp != 1:
        kind = rng.choice(["tempo", "pitch", "speed"])
        shift = factor**0.6
        audio = stretched(audio, factor) if kind == "tempo" else resampled(audio, shift)
        audio = stretched(audio, 1 / shift) if kind == "pitch" else audio
    return audio[:size] if len(audio) >= size and rms(audio[RUN_UP:size]) > MIN_RMS else None
