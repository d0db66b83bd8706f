import cv2
import pytest
from hypothesis import settings

import fercore
import ferpy
from tests import support

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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
