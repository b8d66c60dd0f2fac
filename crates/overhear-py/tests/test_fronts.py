"""The command line, HTTP and Python give the same answers and error codes, of the types they declare."""

import json
import os
import subprocess
import typing
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import ProxyHandler, Request, build_opener

import overhear
import pytest
from overhear import _results

PROGRAM = os.environ.get("OVERHEAR")
SAMPLES = Path(__file__).resolve().parents[3] / "samples"
INDEXED_COPY = object()
PYTHON_NAMES = {"from": "start", "to": "end", "in": "within"}

pytestmark = pytest.mark.skipif(not PROGRAM, reason="OVERHEAR does not name the program")


class Fronts:
    def __init__(self, folder, served):
        self.folder, self.served = folder, served
        self.library = overhear.Library(folder / "db")

    def command(self, *arguments):
        command = [PROGRAM, "--db", self.folder / "db", "--json", *map(str, arguments)]
        output = subprocess.run(command, capture_output=True, check=False).stdout
        return [json.loads(line) for line in output.splitlines()]

    def http(self, method, path, body=None, kind="application/octet-stream"):
        headers = {"Authorization": f"Bearer {self.served['token']}", "Content-Type": kind}
        request = Request(f"{self.served['url']}/api/{path}", body, headers, method=method)
        try:
            return json.load(build_opener(ProxyHandler({})).open(request))
        except HTTPError as error:
            return json.load(error)

    def search(self, kind, query, options):
        """Each front's matches, or else its error's code."""
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        [line] = self.command(kind, query, *flags)
        by_id = {"track": query} if isinstance(query, int) else {}
        reply = self.http(
            "POST", f"{kind}?{urlencode(options | by_id)}", b"" if by_id else query.read_bytes()
        )
        arguments = {PYTHON_NAMES.get(name, name): value for name, value in options.items()}
        python = outcome(lambda: getattr(self.library, kind)(query, **arguments))
        return [line.get("code") or line["matches"], reply.get("code") or reply["matches"], python]


def outcome(call):
    try:
        return call()
    except (ValueError, LookupError, OSError) as error:
        return error.code


@pytest.fixture(scope="module")
def fronts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fronts")
    (folder / "copy.ogg").write_bytes((SAMPLES / "music/greensleeves.ogg").read_bytes())
    overhear.Library(folder / "db").index(SAMPLES / "music", folder / "copy.ogg")
    serve = [PROGRAM, "--db", folder / "db", "--json", "serve", "--listen", "127.0.0.1:0", "--no-watch"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
        yield Fronts(folder, json.loads(server.stdout.readline()))
        server.terminate()


@pytest.mark.parametrize(
    ("kind", "query", "options"),
    [
        ("find", "clip.opus", {}),
        ("find", "clip.opus", {"limit": 1, "from": 1, "in": SAMPLES / "music"}),
        ("hum", "hum.opus", {"limit": 3}),
        ("similar", "clip.opus", {}),
        ("similar", INDEXED_COPY, {"limit": 3}),
        ("versions", INDEXED_COPY, {}),
        ("phrase", "music/minuet.flac", {"from": 3, "to": 5, "range": 0, "reach": 20}),
        ("scan", "music/minuet.flac", {"from": 2}),
    ],
)
def test_every_front_gives_the_same_matches(fronts, kind, query, options):
    [copy] = fronts.command("show", fronts.folder / "copy.ogg")
    first, *others = fronts.search(kind, copy["id"] if query is INDEXED_COPY else SAMPLES / query, options)
    assert isinstance(first, list)
    assert first
    assert others == [first, first]


@pytest.mark.parametrize(
    ("kind", "query", "options", "code"),
    [
        ("find", "README.md", {}, "not_audio"),
        ("find", "clip.opus", {"to": 0.2}, "too_short"),
        ("hum", "hum.opus", {"from": 500}, "ends_early"),
        ("scan", "clip.opus", {"from": 3, "to": 2}, "bad_span"),
        ("find", "clip.opus", {"limit": 0}, "bad_option"),
        ("phrase", "clip.opus", {"range": 300}, "bad_option"),
        ("phrase", "clip.opus", {"range": 0, "reach": 5000}, "bad_option"),
    ],
)
def test_every_front_gives_the_same_error_code(fronts, kind, query, options, code):
    assert fronts.search(kind, SAMPLES / query, options) == [code] * 3


def test_every_front_gives_the_same_jobs(fronts):
    def playlist(**options):
        reply = fronts.http("POST", "playlist", json.dumps(options).encode(), "application/json")
        return reply.get("code") or reply["tracks"]

    groups = fronts.command("dupes")
    assert len(groups) == 1
    assert fronts.http("GET", "dupes")["groups"] == fronts.library.dupes() == groups
    best, copy = (track["path"] for track in groups[0]["tracks"])
    kept = fronts.command("dupes", "--keep", copy)
    assert kept[0]["tracks"][0]["path"] == copy
    assert (
        fronts.http("GET", f"dupes?keep={quote(copy)}")["groups"] == fronts.library.dupes(keep=copy) == kept
    )
    other = fronts.library.show(2)["path"]
    assert other not in (best, copy)
    missing = fronts.command("dupes", "--in", other, "--missing-from", best)
    assert [item["reason"] for item in missing] == ["missing"]
    reply = fronts.http("GET", f"dupes?in={quote(other)}&missing_from={quote(best)}")
    assert reply["missing"] == fronts.library.missing(other, best) == missing
    tracks = fronts.command("playlist", 2, "--count", 4)
    assert len(tracks) == 4
    assert playlist(seeds=[2], count=4) == fronts.library.playlist(2, count=4) == tracks
    assert fronts.library.clusters(2) == fronts.command("clusters", "--count", 2)
    for seed, count, code in [(99, 4, "no_such_track"), (2, 0, "bad_option")]:
        [line] = fronts.command("playlist", seed, "--count", count)
        python = outcome(lambda seed=seed, count=count: fronts.library.playlist(seed, count=count))
        assert [line["code"], playlist(seeds=[seed], count=count), python] == [code] * 3


SCHEMA_OF = {
    "Track": "TrackDetails",
    "Match": "Match",
    "Copy": "Duplicate",
    "Duplicates": "DuplicateGroup",
    "Span": "Phrase",
    "Cluster": "ClusterAnswer",
    "Status": "LibraryStatus",
}
JSON_TYPES = {int: "integer", float: "number", str: "string", bool: "boolean", list: "array"}


def test_the_typed_dictionaries_agree_with_the_schema(fronts):
    schemas = fronts.http("GET", "openapi.json")["components"]["schemas"]

    def resolved(schema):
        return schemas[schema["$ref"].rsplit("/", 1)[1]] if "$ref" in schema else schema

    def properties(schema):
        parts = [properties(part) for key in ("allOf", "oneOf") for part in resolved(schema).get(key, [])]
        return {
            name: own
            for part in [*parts, resolved(schema).get("properties", {})]
            for name, own in part.items()
        }

    def agrees(hint, schema):
        schema = resolved(schema.get("oneOf", [schema])[-1])
        if typing.is_typeddict(hint):
            return schema is schemas[SCHEMA_OF.get(hint.__name__, hint.__name__)] or hint is _results.Track
        if typing.get_origin(hint) is typing.Literal:
            return set(typing.get_args(hint)) == set(schema["enum"])
        items = typing.get_args(hint)
        return JSON_TYPES[typing.get_origin(hint) or hint] == schema["type"] and all(
            agrees(item, schema["items"]) for item in items
        )

    classes = [value for value in vars(_results).values() if typing.is_typeddict(value)]
    assert len(classes) > len(SCHEMA_OF)
    for dictionary in classes:
        hints = typing.get_type_hints(dictionary)
        fields = properties(schemas[SCHEMA_OF.get(dictionary.__name__, dictionary.__name__)])
        # `parse` takes `path_bytes` into the path. Only `show` gives phrases, and only `scan` a time.
        assert hints.keys() - {"phrases", "time"} == fields.keys() - {"path_bytes", "phrases"}, dictionary
        assert all(agrees(hints[name], fields[name]) for name in hints.keys() & fields.keys()), dictionary
