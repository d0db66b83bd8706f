import os
from collections import Counter

import cv2
import pytest
from hypothesis import settings

import fercore
import ferpy
from tests import support
from tests.clips import FRAMES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def reason_for(skipped):
    return skipped.longrepr[2].removeprefix("Skipped: ")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so there a skip is a test that has gone missing."""
    report = yield
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and os.environ.get("CI") and "may not be passed on" not in reason_for(report):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {reason_for(report)}"
    return report


pytest_make_collect_report = pytest_runtest_makereport  # a whole file can be skipped too


def pytest_terminal_summary(terminalreporter):
    if reasons := Counter(map(reason_for, terminalreporter.stats.get("skipped", []))):
        parts = (f"{count} ({reason})" for reason, count in reasons.most_common())
        terminalreporter.write_line(f"Tests left out: {'; '.join(parts)}")


@pytest.fixture(scope="session")
def analyzer():
    return ferpy.Analyzer()


@pytest.fixture(scope="session")
def portrait():
    picture = support.portrait()
    picture.setflags(write=False)
    return picture


@pytest.fixture(scope="module", params=fercore.instruction_sets())
def instruction_set(request):
    usual = fercore.instruction_set()
    fercore.use_instruction_set(request.param)
    yield request.param
    fercore.use_instruction_set(usual)


@pytest.fixture(scope="session")
def labelled_folder(tmp_path_factory):
    """Two labels of six photos each, named by six people."""
    root, small = tmp_path_factory.mktemp("labelled"), support.portrait(0.4)
    for label, picture in (("upright", small), ("stretched", support.squashed(small))):
        (root / label).mkdir()
        for person in range(6):
            cv2.imwrite(str(root / label / f"p{person}_a.png"), support.jittered(picture, person))
    return root


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return support.write_video(tmp_path_factory.mktemp("video") / "a:b clip.mp4", FRAMES)
