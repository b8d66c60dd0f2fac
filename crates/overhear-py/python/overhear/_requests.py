"""The arguments that the native half takes as one value."""

from typing import NamedTuple


class Request(NamedTuple):
    source: str | int
    subject: str
    limit: int | None
    start: float | None
    end: float | None
    within: str | None


class Playlist(NamedTuple):
    seeds: list[str]
    to: str | None
    tracks: int
    seconds: float | None
    within: str | None
    not_in: list[str]
    not_genres: list[str]
    min_seconds: float | None
    max_seconds: float | None
