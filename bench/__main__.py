"""Time ferpy beside its peers, and print the tables of docs/performance.md and the README."""

import argparse
import os
import platform
import re
import time
from importlib import import_module
from pathlib import Path

# Before NumPy loads. Settings that pin OpenBLAS to another CPU would slow the peers.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
# An installed package is not compiled at each start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import fercore
from bench import peers
from bench.tables import markdown_table, write_table, write_text
from bench.timing import QUICK, Effort

PARTS = ["frames", "features", "commands", "native", "arm", "kernels", "mlp"]


def machine() -> str:
    facts = Path("/proc/cpuinfo").read_text()
    found = dict(re.findall(r"^(model name|cpu family)\s*: (.*)", facts, re.MULTILINE))
    family = f" (family {found['cpu family']})" if "cpu family" in found else ""
    cores = facts.count("processor\t")
    return (
        f"Measured on {found.get('model name', platform.machine())}{family} with {cores} cores and "
        f"`{fercore.instruction_set()}`, under Python {platform.python_version()}."
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default"
    )
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--write", action="store_true", help="put the tables in the manual")
    sizes.add_argument("--quick", action="store_true", help="tiny sizes, only to see that it runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    if options.write and not peers.available():
        parser.error("--write needs the peers in the shared folder; set FERPY_SHARED")

    print(machine(), end="\n\n")
    for part in options.parts or PARTS:
        started = time.perf_counter()
        for table in import_module(f"bench.{part}").tables(QUICK if options.quick else Effort()):
            if options.write:
                write_table(*table)
            else:
                print(markdown_table(table.header, table.rows), end="\n\n", flush=True)
        print(f"({part} took {time.perf_counter() - started:.0f} s)", end="\n\n", flush=True)
    if options.write:
        write_text("machine", machine())


main()
