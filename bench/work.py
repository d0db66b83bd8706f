"""All that can be timed in this process, without the peers."""

from collections.abc import Iterator

from bench import frames, kernels, mlp
from bench.timing import Effort, Work


def _lap(job: frames.Job) -> Work:
    step = frames.our_step(job)
    return lambda: [step(frame) for frame in job.frames]


def our_work(effort: Effort) -> Iterator[tuple[str, Work]]:
    yield from ((job.name, _lap(job)) for job in frames.jobs(effort))
    yield from kernels.our_work()
    yield from mlp.our_work(effort)
