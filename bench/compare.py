"""Fail if the working tree is slower than a commit: `make bench-compare COMMIT=main`.

Both builds run today's benchmarks, by turns. A benchmark has slowed only if even its best turn is
more than 10% behind the commit's best, and it stays so when those benchmarks are run again.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.tables import ROOT
from bench.timing import Effort, clock, output_of
from bench.work import our_work

TURNS, ATTEMPTS, TOLERANCE = 2, 3, 1.1


def print_best_times(names: list[str]) -> None:
    effort = Effort(burst_seconds=0.01)
    chosen = ((name, work) for name, work in our_work(effort) if name in names or not names)
    clocks = ((name, clock(work, effort)) for name, work in chosen)
    best = {name: min(one() for _ in range(effort.rounds)) for name, one in clocks}
    print(json.dumps(best))


def install(commit: str, folder: Path) -> Path:
    source, installed = folder / "source", folder / "installed"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=source, check=True)
    output_of(sys.executable, "-m", "pip", "install", "--no-deps", "--target", installed, source)
    return installed


def main(commit: str) -> bool:
    before: dict[str, float] = {}
    after: dict[str, float] = {}
    suspects: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        sides = [({"PYTHONPATH": str(install(commit, Path(folder)))}, before), ({}, after)]
        for _ in range(ATTEMPTS):
            for environment, best in sides * TURNS:
                script = f"import bench.compare as c; c.print_best_times({suspects})"
                output = output_of(sys.executable, "-c", script, **environment)
                for name, seconds in json.loads(output).items():
                    best[name] = min(seconds, best.get(name, seconds))
            if not (suspects := [name for name in after if after[name] > TOLERANCE * before[name]]):
                break
    for name in after:
        print(f"{name:<48} {after[name] / before[name] - 1:+7.1%}", "SLOWER" * (name in suspects))
    print(f"{len(suspects)} of {len(after)} benchmarks are slower than at {commit}")
    return bool(suspects)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
