"""Count the Arm instructions in one 640x480 frame under qemu, whose times would mean nothing.

python -m bench.arm_instructions build/arm/bench/fercore_bench
"""

import os
import subprocess
import sys
import tempfile

import cv2

from bench import inputs


def instructions(program, photo, frames, instruction_set):
    """qemu logs each block of code once as it translates it, and its address whenever it runs."""
    qemu = [
        "qemu-aarch64",
        "-L",
        "/usr/aarch64-linux-gnu",
        "-cpu",
        "max",
        "-d",
        "in_asm,exec,nochain",
    ]
    environment = os.environ | {"FERCORE_SIMD": instruction_set}
    run = subprocess.Popen(
        [*qemu, program, photo, "analyze", str(frames)],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    lengths, translated, total = {}, 0, 0
    for line in run.stderr:
        if line.startswith(b"Trace"):
            block = line.split(b" ", 3)[2]
            if translated:
                lengths[block], translated = translated, 0
            total += lengths[block]
        elif line.startswith(b"0x"):
            translated += 1
    return total


with tempfile.NamedTemporaryFile(suffix=".ppm") as file:
    cv2.imwrite(file.name, inputs.frame((640, 480)))
    for name in "portable", "neon", "neon_dot":
        one, two = (instructions(sys.argv[1], file.name, frames, name) for frames in (1, 2))
        print(f"{name:<9} {(two - one) / 1e6:.1f} million instructions a frame")
