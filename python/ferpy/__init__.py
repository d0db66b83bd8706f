"""Fast facial expression recognition. It reads what faces show, not what people feel."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fercore import ModelError, __version__
from ferpy.analyzer import Analyzer, analyze
from ferpy.baseline import Baseline
from ferpy.events import Event
from ferpy.face import Face, Pose, Regions
from ferpy.results import Faces, Frame
from ferpy.tracker import Tracker
from ferpy.video.live import Live

if TYPE_CHECKING:
    from ferpy.collection.api import analyze_files as analyze_files
    from ferpy.data.action_units import read_action_units as read_action_units
    from ferpy.data.layouts import read_dataset as read_dataset
    from ferpy.drawing import annotate as annotate
    from ferpy.haar import HaarDetector as HaarDetector
    from ferpy.methods.features import ActionUnitFeatures as ActionUnitFeatures
    from ferpy.methods.features import ContourPolynomials as ContourPolynomials
    from ferpy.methods.features import Embedding as Embedding
    from ferpy.methods.features import GaborFeatures as GaborFeatures
    from ferpy.methods.features import MergedImage as MergedImage
    from ferpy.methods.features import Pixels as Pixels
    from ferpy.methods.features import RelativeSubImages as RelativeSubImages
    from ferpy.methods.mlp import MLPClassifier as MLPClassifier
    from ferpy.methods.saving import save_model as save_model
    from ferpy.methods.units import ActionUnitEncoder as ActionUnitEncoder
    from ferpy.methods.voting import RegionVotingClassifier as RegionVotingClassifier
    from ferpy.study.comparison import compare as compare
    from ferpy.study.comparison import evaluate as evaluate
    from ferpy.study.stages import draw_stages as draw_stages
    from ferpy.study.training import train as train

# Imported on first use, since scikit-learn and OpenCV take longer to load than a photo to read.
_LAZY_MODULES = {
    "analyze_files": "collection.api",
    "read_action_units": "data.action_units",
    "read_dataset": "data.layouts",
    "annotate": "drawing",
    "HaarDetector": "haar",
    "ContourPolynomials": "methods.features",
    "Embedding": "methods.features",
    "GaborFeatures": "methods.features",
    "MergedImage": "methods.features",
    "Pixels": "methods.features",
    "RelativeSubImages": "methods.features",
    "MLPClassifier": "methods.mlp",
    "save_model": "methods.saving",
    "ActionUnitEncoder": "methods.units",
    "RegionVotingClassifier": "methods.voting",
    "ActionUnitFeatures": "methods.features",
    "compare": "study.comparison",
    "evaluate": "study.comparison",
    "draw_stages": "study.stages",
    "train": "study.training",
}

__all__ = [
    "Analyzer",
    "Baseline",
    "Event",
    "Face",
    "Faces",
    "Frame",
    "Live",
    "ModelError",
    "Pose",
    "Regions",
    "Tracker",
    "__version__",
    "analyze",
]
__all__ += list(_LAZY_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'ferpy' has no attribute {name!r}")
    return getattr(import_module(f"ferpy.{_LAZY_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
