"""A database, with the command line's verbs."""

import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import Literal, cast

import numpy as np

from . import _native
from ._audio import Audio, AudioWarning, PathLike, as_file, path_of
from ._options import encode, json_path, json_paths, several
from ._results import (
    CheckReport,
    Cluster,
    Duplicates,
    FileReport,
    Match,
    Missing,
    Relocation,
    Repeat,
    Status,
    Track,
    parse,
)

# Inside `Library`, `list` is a method.
Clusters = list[Cluster]
DuplicateGroups = list[Duplicates]
Matches = list[Match]
MissingItems = list[Missing]
Repeats = list[Repeat]
Tracks = list[Track]
FileReports = list[FileReport]


def name_of(track: PathLike | int) -> str:
    return path_of(track) if isinstance(track, str | bytes | os.PathLike) else str(track)


class Library:
    """The database in the folder `db`, which is made if need be.

    By default it is the command line's: `$OVERHEAR_DB`, or `overhear` in your data folder.
    A call uses `threads` threads, or one for each core. Threads may share a library.

    Every search takes a path, a track's id, or samples and their `rate`, and returns its matches:
    `limit` of them, which by default is 10, and all for `phrase` and `scan`.
    `start` and `end` choose a part of the query, in seconds. `within` names a folder: only its
    tracks are searched. It need not be in the library, and does not become part of it.
    """

    def __init__(self, db: PathLike | None = None, *, threads: int | None = None) -> None:
        db = db or os.environ.get("OVERHEAR_DB")
        self._native = _native.Library(path_of(db) if db else None, threads)

    def __repr__(self) -> str:
        return f"Library({str(self.path)!r})"

    @property
    def path(self) -> Path:
        """The database's folder."""
        return self._native.folder()

    def index(
        self,
        *paths: PathLike,
        prune: bool = False,
        reread: bool = False,
        exclude: str | Iterable[str] | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> FileReports:
        """Add files and folders or, without any, scan the known ones again.

        `prune` forgets deleted files now, and not after 30 days. `reread` analyses files again whatever
        their sizes and times say. `exclude` gives patterns of names or paths to keep out, which replace
        those stored for the folders. `progress(done, total)` is called with numbers of files.
        Ctrl-C keeps what is done.
        """
        patterns = None if exclude is None else several(exclude)
        reports = parse(self._native.index(several(paths), prune, reread, patterns, progress))
        return cast(FileReports, reports)

    def find(
        self,
        clip: Audio,
        rate: float | None = None,
        *,
        limit: int | None = None,
        start: float | None = None,
        end: float | None = None,
        within: PathLike | None = None,
    ) -> Matches:
        """Which recording is this clip from? Matches have `start`, `tempo` and `pitch`."""
        return self._ask("find", clip, rate, limit, start, end, within)

    def similar(
        self,
        track: Audio,
        rate: float | None = None,
        *,
        limit: int | None = None,
        start: float | None = None,
        end: float | None = None,
        within: PathLike | None = None,
    ) -> Matches:
        """What sounds like this? The query's own file is no answer."""
        return self._ask("similar", track, rate, limit, start, end, within)

    def hum(
        self,
        hum: Audio,
        rate: float | None = None,
        *,
        limit: int | None = None,
        start: float | None = None,
        end: float | None = None,
        within: PathLike | None = None,
    ) -> Matches:
        """Which tune is hummed, sung or whistled? Matches have `start`, and poor ones are a `guess`."""
        return self._ask("hum", hum, rate, limit, start, end, within)

    def versions(
        self,
        track: Audio,
        rate: float | None = None,
        *,
        limit: int | None = None,
        start: float | None = None,
        end: float | None = None,
        within: PathLike | None = None,
    ) -> Matches:
        """Other performances of this piece. Matches have `transpose`, and poor ones are a `guess`."""
        return self._ask("versions", track, rate, limit, start, end, within)

    def phrase(
        self,
        clip: Audio,
        rate: float | None = None,
        *,
        range: float,
        reach: int | None = None,
        bound: Literal["outline", "sampled", "uniform", "envelope"] | None = None,
        at_phrases: bool = False,
        limit: int | None = None,
        start: float | None = None,
        end: float | None = None,
        within: PathLike | None = None,
    ) -> Matches:
        """Every place whose waveform is within `range` of the clip. Matches have `start` and `distance`.

        `range` is an RMS difference a sample, in steps of the 8-bit waveform. `reach` is how far the
        timing may stray, in samples at 11,025 Hz (100 by default). With `at_phrases`, a match must
        begin where a phrase does. A track that cannot be read to make sure gives an `AudioWarning`.
        """
        own = {"range": range, "reach": reach, "bound": bound, "at_phrases": at_phrases}
        return self._ask("phrase", clip, rate, limit, start, end, within, **own)

    def scan(
        self,
        recording: Audio,
        rate: float | None = None,
        *,
        limit: int | None = None,
        start: float | None = None,
        end: float | None = None,
        within: PathLike | None = None,
        unknown: bool = False,
        started: datetime | str | None = None,
    ) -> Matches:
        """Every known track that plays in a recording, in order of `query_start`, up to `query_end`.

        A play says whether it was `whole`, and which share was `heard`. With `unknown`, the stretches in
        which no known track plays are listed too, with only those two times. `started` is when the
        recording began, with its zone. Each play then has its `time`, in UTC.
        """
        began = started.isoformat() if isinstance(started, datetime) else started
        plays = self._ask("scan", recording, rate, limit, start, end, within, started=began)
        return sorted((play for play in plays if unknown or "path" in play), key=lambda it: it["query_start"])

    def repeats(self, recording: Audio, rate: float | None = None) -> Repeats:
        """What recurs in a recording and is not in the library, such as the adverts in a day of radio."""
        with as_file(recording, rate) as (source, subject):
            answer = parse(self._native.search("scan", source, subject, encode({"repeats": True})))
        return cast(Repeats, answer["repeats"])

    def dupes(
        self,
        *,
        partial: bool = False,
        within: PathLike | None = None,
        keep: PathLike | Iterable[PathLike] = (),
    ) -> DuplicateGroups:
        """The recordings that are stored more than once. With `partial`, their variants are listed too.

        The copies in the folders to `keep` come first, and are never `spare`.
        """
        options = encode({"partial": partial, "in": json_paths(within), "keep": json_paths(keep)})
        return cast(DuplicateGroups, parse(self._native.dupes(options))["groups"])

    def missing(self, folder: PathLike, other: PathLike) -> MissingItems:
        """What `folder` has and `other` lacks, by sound. If nothing, deleting `folder` loses no music."""
        options = encode({"in": json_paths(folder), "missing_from": json_paths(other)})
        return cast(MissingItems, parse(self._native.dupes(options))["missing"])

    def find_each(self, folder: PathLike, *, within: PathLike | None = None) -> dict[str, Matches]:
        """The matches of `find` for each file under a folder, by its path.

        A file that cannot be used has none, and gives an `AudioWarning`.
        """
        found: dict[str, Matches] = {}
        for path in (file["path"] for file in parse(self._native.files_in(path_of(folder)))):
            try:
                found[path] = self.find(path, within=within)
            except (OSError, ValueError) as error:
                # Only a fault of the file itself begins with its name.
                if not str(error).startswith(repr(path)):
                    raise
                found[path] = []
                warnings.warn(str(error), AudioWarning, stacklevel=2)
        return found

    def playlist(
        self,
        *seeds: PathLike | int,
        to: PathLike | int | None = None,
        count: int | None = None,
        seconds: float | None = None,
        within: PathLike | None = None,
        not_in: PathLike | Iterable[PathLike] = (),
        not_genres: str | Iterable[str] = (),
        min_seconds: float | None = None,
        max_seconds: float | None = None,
    ) -> Tracks:
        """`count` tracks, or `seconds` of them, that sound like the seeds or drift from them `to` another.

        The default is 20 tracks. Seeds are files, indexed or not, or ids. The other options leave tracks out.
        """
        options: dict[str, object] = {
            "seeds": [json_path(name_of(seed)) for seed in seeds],
            "to": None if to is None else json_path(name_of(to)),
            "count": count if seconds is None else None,
            "length": seconds,
            "in": json_paths(within),
            "not_in": json_paths(not_in),
            "not_genre": several(not_genres),
            "min_length": min_seconds,
            "max_length": max_seconds,
        }
        return cast(Tracks, parse(self._native.playlist(encode(options))))

    def clusters(self, count: int | None = None) -> Clusters:
        """All recordings in `count` groups by sound; by default up to 12, by the library's size."""
        return cast(Clusters, parse(self._native.clusters(encode({"count": count}))))

    def list(self, folder: PathLike | None = None, *, text: str = "") -> Tracks:
        """The tracks under `folder` whose tags or path hold all the words of `text`."""
        return cast(Tracks, parse(self._native.list(path_of(folder) if folder else None, text)))

    def refused(self) -> FileReports:
        """The files that could not be indexed, each with its `reason`."""
        return cast(FileReports, parse(self._native.refused()))

    def show(self, track: PathLike | int) -> Track:
        """The track with this path or id, and its `phrases`."""
        return cast(Track, parse(self._native.show(name_of(track))))

    def remove(self, *paths: PathLike, offline: bool = False) -> Tracks:
        """Forget the tracks at or under `paths`, or only the `offline` ones, and return them.

        Their files are not touched.
        """
        return cast(Tracks, parse(self._native.remove(several(paths), offline)))

    def move(self, old: PathLike, new: PathLike) -> Relocation:
        """Record that the folder `old` now lives at `new`. No audio is read."""
        return cast(Relocation, parse(self._native.relocate(path_of(old), path_of(new))))

    def status(self) -> Status:
        """The database's totals."""
        return cast(Status, parse(self._native.status()))

    def check(self, *, repair: bool = False) -> CheckReport:
        """Verify the database. With `repair`, first rebuild what is damaged."""
        return cast(CheckReport, parse(self._native.check(repair)))

    def _ask(
        self,
        kind: str,
        audio: Audio,
        rate: float | None,
        limit: int | None,
        start: float | None,
        end: float | None,
        within: PathLike | None,
        **own: object,
    ) -> Matches:
        options = encode({"limit": limit, "from": start, "to": end, "in": json_paths(within), **own})
        number = int(audio) if isinstance(audio, int | np.integer) else None
        track = as_file(audio, rate) if number is None else nullcontext((number, f"track {number}"))
        with track as (source, subject):
            answer = parse(self._native.search(kind, source, subject, options))
        for track in answer.get("unverified", []):
            warnings.warn(f"{track['path']!r} may match, but {track['reason']}", AudioWarning, stacklevel=3)
        if answer.get("not_one_voice"):
            hint = "sounds like a full recording, not one voice: try `find` or `versions`"
            warnings.warn(f"{subject} {hint}", AudioWarning, stacklevel=3)
        if answer.get("too_short"):
            warnings.warn(f"{subject} is too short to tell that nothing matches", AudioWarning, stacklevel=3)
        if "warning" in answer:
            warnings.warn(f"{subject} {answer['warning']}", AudioWarning, stacklevel=3)
        return cast(Matches, answer["matches"] + answer.get("unknown", []))
