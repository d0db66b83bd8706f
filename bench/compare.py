"""Fail if the working tree is slower than a commit: `make bench-compare COMMIT=main`.

Both builds run today's benchmarks, by turns. A benchmark has slowed only if even its best turn is
more than 10% behind the commit's best, and it stays so when those benchmarks are run again.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
BENCHMARKS = ["bench/test_analysis.py", "bench/test_kernels.py", "bench/test_mlp.py"]
TURNS, TOLERANCE = 2, 1.1


def build(commit, folder):
    """Install `commit` in a folder of its own, and return that."""
    source, installed = folder / "source", folder / "installed"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=source, check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", installed, source],
        check=True,
    )
    return installed


def best_times(search_path, benchmarks, results):
    pytest = [sys.executable, "-m", "pytest", "-q", "--without-peers", "--benchmark-only"]
    environment = os.environ | {"PYTHONPATH": str(search_path)}
    run = subprocess.run(
        [*pytest, f"--benchmark-json={results}", *benchmarks],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
    )
    if run.returncode:
        sys.exit(run.stdout + run.stderr)
    return {
        b["fullname"]: b["extra_info"]["best_seconds"]
        for b in json.loads(results.read_text())["benchmarks"]
    }


def main(commit):
    with tempfile.TemporaryDirectory() as temporary:
        folder, before, after, suspects = Path(temporary), {}, {}, BENCHMARKS
        sides = [(build(commit, folder), before), (ROOT, after)]
        for _ in range(3):
            for search_path, best in sides * TURNS:
                for name, seconds in best_times(
                    search_path, suspects, folder / "times.json"
                ).items():
                    best[name] = min(seconds, best.get(name, seconds))
            suspects = [name for name in after if after[name] > TOLERANCE * before[name]]
            if not suspects:
                break
    for name in after:
        print(
            f"{name.partition('::test_')[2]:<48} {after[name] / before[name] - 1:+7.1%}",
            "SLOWER" * (name in suspects),
        )
    print(f"{len(suspects)} of {len(after)} benchmarks are slower than at {commit}")
    return bool(suspects)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
