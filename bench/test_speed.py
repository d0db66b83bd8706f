"""For pytest-benchmark: `pytest bench`."""

import pytest

from bench.timing import Effort
from bench.work import our_work

WORK = dict(our_work(Effort()))


@pytest.mark.parametrize("name", WORK)
def test_speed(benchmark, name):
    benchmark(WORK[name])
    assert benchmark.disabled or benchmark.stats["min"] > 0
