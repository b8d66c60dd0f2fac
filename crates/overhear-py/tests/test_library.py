import os
import shutil
import wave

import numpy as np
import overhear
import pytest
from pytest import approx

RATE = 22_050


def tune(seed, seconds=12):
    """Plucked chords, as 16-bit PCM."""
    rng, time = np.random.default_rng(seed), np.arange(RATE // 5) / RATE
    hertz = 220 * 2 ** (rng.integers(36, size=(5 * seconds, 3, 1)) / 12)
    chords = np.sin(2 * np.pi * hertz * time).sum(1) * np.exp(-9 * time) * np.minimum(200 * time, 1)
    return (8000 * chords.ravel()).astype(np.int16)


def save(path, pcm):
    with open(path, "wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
        wav.writeframes(pcm.tobytes())
    return path


@pytest.fixture
def own(tmp_path):
    """A library of three tunes, which a test may change."""
    (tmp_path / "music").mkdir()
    for seed in range(3):
        save(tmp_path / f"music/{seed}.wav", tune(seed))
    library = overhear.Library(tmp_path / "db")
    library.index(tmp_path / "music")
    return library


def test_each_search_answers_with_its_own_fields(library, samples):
    ode, minuet = samples / "music/ode-to-joy.mp3", samples / "music/minuet.flac"
    found = library.find(samples / "clip.opus")[0]
    assert (found["start"], found["tempo"]) == approx((20, 1.03), rel=0.01)
    assert library.hum(samples / "hum.opus", limit=1)[0]["guess"] is False
    assert [match["path"] == str(ode) for match in library.similar(ode, limit=3)] == [False] * 3
    assert library.similar(np.int64(library.show(ode)["id"])) == library.similar(ode)
    phrase = library.phrase(minuet, range=0, start=4, end=6)[0]
    assert (phrase["path"], phrase["start"], phrase["distance"]) == (str(minuet), 4, 0)
    assert set(found) | set(phrase) <= set(overhear.Match.__annotations__)


def test_a_faster_copy_is_a_version_in_a_higher_key(own):
    found = own.versions(tune(2), round(RATE * 2 ** (1 / 12)))[0]
    assert (found["path"][-5:], found["transpose"]) == ("2.wav", 1)


def test_clusters_hold_every_track_once(library):
    clusters = library.clusters(2)
    assert [(cluster["cluster"], cluster["size"] > 0) for cluster in clusters] == [(1, True), (2, True)]
    tracks = [track for cluster in clusters for track in cluster["tracks"]]
    assert sorted(tracks, key=lambda track: track["path"]) == library.list()


def test_scan_and_compare_place_what_plays_in_a_mix(own, tmp_path):
    mix = np.concatenate([tune(2), tune(7), tune(0)])
    plays = own.scan(mix, RATE)
    assert [play["path"][-5:] for play in plays] == ["2.wav", "0.wav"]
    assert [play["query_start"] for play in plays] == approx([0, 24], abs=1)
    [shared] = overhear.compare(tmp_path / "music/0.wav", mix, b_rate=RATE)["stretches"]
    assert shared["offset"] == approx(24, abs=0.05)
    with pytest.raises(ValueError, match="the array is too short"):
        overhear.compare(tmp_path / "music/0.wav", mix[: RATE // 2], b_rate=RATE)


def test_dupes_finds_a_quieter_copy_unless_it_is_excluded(own, tmp_path):
    save(tmp_path / "music/quiet.wav", tune(1) // 2)
    [group] = own.dupes(within=tmp_path / "music")
    assert {os.path.basename(track["path"]) for track in group["tracks"]} == {"1.wav", "quiet.wav"}
    own.index(tmp_path / "music", exclude="quiet*")
    assert own.dupes() == []


def test_a_playlist_has_its_ends_and_follows_its_rules(library):
    first, second, *_, last = library.list()
    tracks = library.playlist(first["id"], to=last["path"], count=4, not_in=second["path"])
    assert (len(tracks), tracks[0], tracks[-1], second in tracks) == (4, first, last, False)
    with pytest.raises(ValueError, match="needs a seed"):
        library.playlist()


def test_every_form_of_an_array_gives_what_its_file_does(own, tmp_path):
    pcm = tune(1)[3 * RATE : 8 * RATE]
    file, floats = save(tmp_path / "clip.wav", pcm), pcm / 32768
    expected, features = own.find(file), overhear.features(file)
    assert (expected[0]["path"][-5:], expected[0]["start"]) == ("1.wav", approx(3, abs=0.05))
    stereo = np.stack([floats, floats])
    for same in pcm, pcm.astype(np.int32) << 16, floats, floats.astype(">f4"), stereo, stereo.T, floats[None]:
        assert own.find(same, rate=RATE) == expected
        assert np.array_equal(overhear.features(same, RATE), features)
    assert own.find(((pcm >> 8) + 128).astype(np.uint8), RATE)[0]["id"] == expected[0]["id"]


def test_tracks_are_listed_shown_and_removed(own, tmp_path):
    first, *others = own.list()
    assert own.show(first["id"]) == own.show(first["path"])
    assert set(own.show(first["id"])) <= set(overhear.Track.__annotations__)
    assert own.list(text="0.wav") == own.remove(first["path"]) == [first]
    assert own.list(tmp_path) == others
    assert set(own.status()) == set(overhear.Status.__annotations__)
    assert own.check() == {"tracks": 2, "problems": []}
    for call in own.show, own.remove:
        with pytest.raises(LookupError, match="0.wav"):
            call(first["path"])


def test_find_each_answers_for_every_file_of_a_folder(own, tmp_path):
    (tmp_path / "unnamed").mkdir()
    known, unknown = (save(tmp_path / f"unnamed/{seed}.wav", tune(seed)) for seed in (1, 9))
    (tmp_path / "unnamed/page.mp3").write_text("<!doctype html><html></html>")
    with pytest.warns(overhear.AudioWarning, match="page.mp3"):
        found = own.find_each(tmp_path / "unnamed")
    assert len(found) == 3
    assert found[str(known)][0]["path"] == str(tmp_path / "music/1.wav")
    assert found[str(unknown)] == []


def test_a_scan_has_whole_plays_unknown_stretches_and_repeats(own):
    air = np.concatenate([tune(8), tune(1), tune(8)])
    before, play, after = own.scan(air, RATE, unknown=True, started="2027-01-31T06:00:00Z")
    assert play["whole"] and play["time"].startswith("2027-01-31T06:00:")
    assert before == {"query_start": 0, "query_end": play["query_start"]}
    assert own.scan(air, RATE)[0]["path"] == play["path"]
    [repeat] = own.repeats(air, RATE)
    starts = [occurrence["query_start"] for occurrence in repeat["occurrences"]]
    assert starts == pytest.approx([0, after["query_start"]], abs=1)


def test_a_rescan_reports_each_file_and_its_progress(own, tmp_path):
    (tmp_path / "music/0.wav").unlink()
    (tmp_path / "music/page.mp3").write_text("<!doctype html><html></html>")
    calls = []
    reports = own.index(prune=True, progress=lambda *counts: calls.append(counts))
    assert sorted(report["status"] for report in reports) == ["pruned", "refused", "unchanged", "unchanged"]
    assert calls[-1] == (1, 1)
    assert "not audio" in own.refused()[0]["reason"]


def test_an_exception_in_progress_ends_the_run(tmp_path, samples):
    with pytest.raises(ZeroDivisionError):
        overhear.Library(tmp_path).index(samples / "music", progress=lambda *_: 1 / 0)


def test_within_indexes_a_folder_and_searches_only_there(own, tmp_path):
    (tmp_path / "new").mkdir()
    with pytest.raises(ValueError, match="no music"):
        own.find(tune(0), RATE, within=tmp_path / "new")
    copy = shutil.copy(tmp_path / "music/0.wav", tmp_path / "new")
    assert [match["path"] for match in own.find(tune(0), RATE, within=tmp_path / "new")] == [copy]


def test_a_path_that_is_not_utf8_comes_back_usable(own, tmp_path):
    path = save(os.fsencode(tmp_path) + b"/caf\xe9.wav", tune(9))
    own.index(path)
    assert os.fsencode(own.find(path)[0]["path"]) == path


def test_what_could_not_be_read_is_a_warning(own, tmp_path):
    moved = (tmp_path / "music").rename(tmp_path / "shelf") / "2.wav"
    with pytest.warns(overhear.AudioWarning, match="2.wav.* is offline"):
        assert own.phrase(moved, range=0, end=2) == []
    moved.write_bytes(moved.read_bytes()[:200_000])
    with pytest.warns(overhear.AudioWarning, match="cut short"):
        overhear.features(moved)


def test_the_default_database_is_the_command_lines(tmp_path, monkeypatch):
    monkeypatch.delenv("OVERHEAR_DB", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert overhear.Library().path == tmp_path / "overhear"
    monkeypatch.setenv("OVERHEAR_DB", str(tmp_path / "other"))
    assert overhear.Library().path == tmp_path / "other"


def test_pitch_follows_a_glide_and_rests():
    time = np.arange(2 * RATE) / RATE
    seconds, hertz = overhear.pitch(np.sin(2 * np.pi * (200 + 50 * time) * time) * (time < 1.5), RATE)
    sung = (seconds > 0.1) & (seconds < 1.4)
    assert hertz[sung] == approx(200 + 100 * seconds[sung], rel=0.005)
    assert np.isnan(hertz[seconds > 1.6]).all()


@pytest.mark.parametrize("length", [1, 100, 3000])
def test_tiny_arrays_are_measured(length):
    assert np.isfinite(overhear.features(tune(0)[500:][:length], RATE)).all()
    assert len(overhear.pitch(tune(0)[:length], RATE)[0]) < 6


@pytest.mark.parametrize(
    ("audio", "rate", "error", "cause"),
    [
        ("nowhere.mp3", None, FileNotFoundError, "nowhere.mp3.* does not exist"),
        (__file__, None, ValueError, "is not audio"),
        (os.path.dirname(__file__), None, OSError, "not a regular file"),
        ("clip.mp3", RATE, ValueError, "`rate` is for arrays"),
        (np.zeros(RATE), None, ValueError, "needs its `rate`"),
        (np.zeros(RATE), 44.1, ValueError, "whole number of Hz"),
        (np.zeros(0), RATE, ValueError, "empty"),
        (np.zeros((128, 400)), RATE, ValueError, r"shape is \(128, 400\)"),
        ([0.0, np.nan], RATE, ValueError, "NaN or infinity at sample 1"),
        ([1, 2, 3], RATE, ValueError, "not int64"),
    ],
)
def test_bad_audio_names_its_cause(library, audio, rate, error, cause):
    for call in library.find, overhear.features, overhear.pitch:
        with pytest.raises(error, match=cause):
            call(audio, rate)


def test_bad_options_name_their_cause(library, samples):
    clip = samples / "clip.opus"
    for call, cause in [
        (lambda: library.find(clip, limit=0), "`limit`"),
        (lambda: library.find(clip, start=3, end=1), "no part from 3"),
        (lambda: library.find(tune(0)[: RATE // 2], RATE), "the array is too short"),
        (lambda: library.phrase(clip, range=-1), "range"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    with pytest.raises(OSError, match="clip.opus"):
        overhear.Library(clip)
