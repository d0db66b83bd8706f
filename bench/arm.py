"""Arm instructions in one 640x480 frame, counted under qemu, whose times would mean nothing."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2

from bench import inputs, native
from bench.timing import Effort, Table, figure

COMPILER, EMULATOR = "aarch64-linux-gnu-g++", "qemu-aarch64"
MOST_MILLIONS = {"neon": 34.4, "neon_dot": 18.6}


def instructions(command: list[str], instruction_set: str) -> int:
    """qemu logs each block of code once as it translates it, and its address whenever it runs."""
    qemu = [EMULATOR, "-L", "/usr/aarch64-linux-gnu", "-cpu", "max", "-d", "in_asm,exec,nochain"]
    environment = os.environ | {"FERCORE_SIMD": instruction_set}
    lengths: dict[bytes, int] = {}
    translated = total = 0
    with subprocess.Popen(
        [*qemu, *command], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as run:
        for line in run.stderr or ():
            if line.startswith(b"Trace"):
                block = line.split(b" ", 3)[2]
                if translated:
                    lengths[block], translated = translated, 0
                total += lengths[block]
            elif line.startswith(b"0x"):
                translated += 1
    if run.returncode:
        raise RuntimeError(f"{command} failed under {EMULATOR}")
    return total


def tables(effort: Effort) -> Iterator[Table]:
    if not (shutil.which(COMPILER) and shutil.which(EMULATOR)):
        print(
            f"Arm instructions are left out: they need {COMPILER} and {EMULATOR}", file=sys.stderr
        )
        return
    target = "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"
    program = native.build("arm", *target, f"-DCMAKE_CXX_COMPILER={COMPILER}")
    rows: list[list[str]] = []
    with tempfile.TemporaryDirectory() as folder:
        photo = str(Path(folder) / "frame.ppm")
        frames = {"The portrait, a close call": inputs.portrait_frame()}
        frames["The 640×480 frame above"] = inputs.clip((640, 480), 1)[0]
        for subject, frame in frames.items():
            cv2.imwrite(photo, frame)
            rows.append([subject])
            for name, most in MOST_MILLIONS.items():
                one, two = (instructions([str(program), "analyze", photo, n], name) for n in "12")
                rows[-1].append(figure((two - one) / 1e6, " million", two - one <= most * 1e6))
    limits = (f"{name}: at most {most} million" for name, most in MOST_MILLIONS.items())
    yield Table("arm", ["Frame", *limits], rows)
