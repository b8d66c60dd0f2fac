"""The dictionaries that a `Library` returns: the command line's JSON. Unknown values are left out."""

import json
import os
from typing import Any, Literal, TypedDict


class Span(TypedDict):
    """A stretch of a track, in seconds."""

    start: float
    end: float


class Track(TypedDict, total=False):
    """An indexed piece of music. Only `Library.show` gives its `phrases`."""

    id: int
    path: str
    offset: float
    duration: float
    title: str
    artist: str
    album: str
    genre: str
    year: int
    track_number: int
    codec: str
    lossless: bool
    sample_rate: int
    channels: int
    bytes: int
    offline: bool
    warning: str
    phrases: list[Span]


class Match(Track, total=False):
    """A track that answers a query, with a `score` from 0 to 1 and what its kind of search adds."""

    score: float
    start: float
    tempo: float
    pitch: float
    guess: bool
    transpose: int
    distance: float
    query_start: float
    query_end: float
    whole: bool
    heard: float
    time: str


class RecordingSpan(TypedDict):
    """A stretch of a scanned recording, in seconds."""

    query_start: float
    query_end: float


class Repeat(TypedDict):
    """Something that recurs in a recording, and is not in the library."""

    occurrences: list[RecordingSpan]


class Difference(TypedDict):
    """A place where the first of two recordings differs from the second, in the seconds of each."""

    kind: Literal["added", "muted", "replaced", "extra", "cut"]
    a_start: float
    a_end: float
    b_start: float
    b_end: float


class Variant(TypedDict, total=False):
    """What sets a variant apart. It is the first of the two recordings in `differences`."""

    variant: Literal["excerpt", "edit", "mix", "speed"]
    tempo: float
    differences: list[Difference]


class Copy(Track, Variant, total=False):
    """One of a recording's copies. A duplicate has a `flaw`, and a variant is `partial`."""

    flaw: Literal[
        "offline",
        "unmeasured",
        "damaged",
        "incomplete",
        "not_kept",
        "converted",
        "clipped",
        "mono",
        "downmixed",
        "less_bandwidth",
        "lossy",
        "lower_resolution",
        "lower_bit_rate",
        "equal",
    ]
    spare: bool
    partial: bool


class Duplicates(TypedDict):
    """The copies of one recording, the best first and `why`, and the space that the spare ones take."""

    tracks: list[Copy]
    why: str
    spare_bytes: int


class Missing(Variant, total=False):
    """A track or a file that another folder does not replace. `other` is the nearest thing there."""

    path: str
    reason: Literal["missing", "variant", "better", "unverified", "refused", "not_indexed"]
    why: str
    track: Track
    other: Track


class Stretch(TypedDict):
    """A passage that two recordings share. `tempo` and `pitch` are the first's against the second's."""

    a_start: float
    a_end: float
    b_start: float
    b_end: float
    offset: float
    tempo: float
    pitch: float
    score: float
    level: float
    differences: list[Difference]


class Comparison(TypedDict):
    """What two recordings have in common."""

    a_duration: float
    b_duration: float
    stretches: list[Stretch]


class Cluster(TypedDict):
    """Tracks that sound alike, the most typical first."""

    cluster: int
    label: str
    size: int
    tracks: list[Track]


class FileReport(TypedDict, total=False):
    """What became of a file, and why."""

    path: str
    status: Literal[
        "added", "updated", "moved", "unchanged", "partial", "refused", "offline", "deleted", "pruned"
    ]
    reason: str


class Status(TypedDict):
    """A database's totals."""

    path: str
    format: int
    tracks: int
    duration: float
    offline: int
    refused: int
    segments: int
    bytes: int
    roots: list[str]
    gone: list[str]
    excluded: list[list[str]]


class Relocation(TypedDict):
    """How many of a folder's files were found at its new place, and how many were not."""

    moved: int
    missing: int


class Problem(TypedDict):
    """A file of the database, and what is wrong with it."""

    path: str
    problem: str


class CheckReport(TypedDict):
    """A database is sound if it has no `problems`."""

    tracks: int
    problems: list[Problem]


def parse(text: str) -> Any:
    """A path that is not UTF-8 comes back as `os.fsdecode` gives it, so that it can be opened."""

    def with_exact_path(fields: dict[str, Any]) -> dict[str, Any]:
        if "path_bytes" in fields:
            fields["path"] = os.fsdecode(bytes(fields.pop("path_bytes")))
        return fields

    return json.loads(text, object_hook=with_exact_path)
