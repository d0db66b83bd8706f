"""Check "label score" lines on standard input against Python's: same_scores.py PHOTO MODEL."""

import sys

import ferpy

(face,) = ferpy.Analyzer(sys.argv[2] or None).analyze(sys.argv[1])
expected = "".join(f"{label} {score:g}\n" for label, score in face.scores.items())
if (found := sys.stdin.read()) != expected:
    sys.exit(f"expected:\n{expected}found:\n{found}")
