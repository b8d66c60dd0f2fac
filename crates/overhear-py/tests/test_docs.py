import doctest
import inspect

import overhear


def test_the_manuals_examples_run(root, samples, tmp_path, monkeypatch):
    (tmp_path / "samples").symlink_to(samples)
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(root / "docs/python.md"), module_relative=False)
    assert (failed, attempted > 20) == (0, True)


def test_the_packages_example_runs():
    assert tuple(doctest.testmod(overhear)) == (0, 2)


def test_every_public_call_has_a_docstring():
    calls = [getattr(overhear, name) for name in overhear.__all__ if name != "Audio"]
    for owner in overhear.Library, overhear.VectorIndex:
        calls += [member for name, member in inspect.getmembers(owner) if not name.startswith("_")]
    assert [call for call in calls if not call.__doc__] == []
