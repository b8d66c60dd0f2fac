"""Time overhear beside its peers and print the ratios as a Markdown table.

Each module in `topics/` has `run(inputs: Inputs) -> Iterator[Row]`, or one of `Timing`s.
"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from harness import CACHE, ROOT, Inputs

TOPICS = sorted(path.stem for path in (ROOT / "bench/topics").glob("[a-z]*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description="Time overhear beside its peers.")
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    parser.add_argument("--music", type=Path, default=CACHE / "music/library", help="a music folder")
    parser.add_argument("--clips", type=Path, default=CACHE / "music-clips/clips", help="clips to find")
    parser.add_argument("--vectors", type=Path, default=CACHE / "vectors", help="a folder of .npy rows")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="research data")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")

    heading = None
    for topic in options.topics or TOPICS:
        with tempfile.TemporaryDirectory(prefix="overhear-bench-") as scratch:
            inputs = Inputs(options.music, options.clips, options.vectors, options.data, Path(scratch))
            for row in importlib.import_module(f"topics.{topic}").run(inputs):
                if heading != row.HEADING:
                    print(f"\n{(heading := row.HEADING)}")
                print(row.markdown(), flush=True)


if __name__ == "__main__":
    # Peers get one thread, as overhear does. Their libraries read these when first imported.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    # Some machines pin an old BLAS kernel, which would slow the peers.
    for pinned in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(pinned, None)
    main()
