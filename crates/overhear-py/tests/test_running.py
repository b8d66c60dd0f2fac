"""Threads, signals and forks. Each runs in a process of its own, so that a hang is a failure."""

import subprocess
import sys

import pytest

PRELUDE = """
import os, signal, sys, threading, numpy as np, overhear
rng = np.random.default_rng(0)
"""


def run(code, *arguments):
    command = [sys.executable, "-c", PRELUDE + code, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120, check=True).stdout


@pytest.mark.parametrize(
    ("setup", "hours_of_work"),
    [
        ("a = rng.normal(size=10**7)", "overhear.dtw(a, a[::-1])"),
        ("a = rng.normal(size=(10, 3 * 10**6))", "overhear.dtw_many(a[0], a)"),
        (
            "index = overhear.VectorIndex(rng.normal(size=(30_000, 2))); a = np.ones((10**7, 2), 'f')",
            "index.search(a, k=1, effort=10**6)",
        ),
        # The first run holds the database's lock for ever, and the second waits for it.
        (
            "library, held = overhear.Library(sys.argv[1]), threading.Event()\n"
            "hold = dict(progress=lambda *_: (held.set(), threading.Event().wait()))\n"
            "threading.Thread(target=library.index, args=sys.argv[2:], kwargs=hold, daemon=True).start()\n"
            "held.wait()",
            "library.index()",
        ),
    ],
)
def test_another_thread_can_run_and_interrupt(setup, hours_of_work, tmp_path, samples):
    code = f"""
{setup}
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {hours_of_work}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run(code, tmp_path, samples / "music") == "interrupted\n"


@pytest.mark.parametrize(
    "hours_of_work",
    [
        "overhear.dtw(*rng.normal(size=(2, 10**7)))",
        "library.index(sys.argv[2], reread=True, progress=lambda *_: None)",
        "library.find(sys.argv[1])",
    ],
)
def test_the_interpreter_can_end_while_a_daemon_thread_works(hours_of_work, tmp_path, samples):
    # C's exit handlers run after the interpreter is gone, so this one gives the thread time to notice.
    code = f"""
import contextlib, ctypes, time
library, libc = overhear.Library(sys.argv[1]), ctypes.CDLL(None)
def work():
    while True:
        with contextlib.suppress(OSError, ValueError):
            {hours_of_work}
threading.Thread(target=work, daemon=True).start()
time.sleep(1)
getattr(libc, "__cxa_atexit")(libc.usleep, ctypes.c_void_p(500_000), None)
print("ending")
"""
    assert run(code, tmp_path, samples / "music") == "ending\n"


def test_a_forked_child_can_work_in_parallel_too():
    code = """
rows = rng.normal(size=(2000, 8))
overhear.VectorIndex(rows)
if os.fork() == 0:
    signal.alarm(100)
    print(overhear.VectorIndex(rows).search(rows[5])[0][0])
else:
    os.wait()
"""
    assert run(code) == "5\n"
