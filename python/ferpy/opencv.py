"""OpenCV, in whichever flavour the user has. ferpy requires none: each replaces the others."""

from types import ModuleType


def load(purpose: str) -> ModuleType:
    """The `cv2` module, or an ImportError that says how to get one for `purpose`."""
    try:
        import cv2
    except ModuleNotFoundError:
        raise ImportError(
            f"OpenCV is needed for {purpose}: install any flavour of it, such as with "
            "pip install opencv-contrib-python-headless, which is what the extra `opencv` does"
        ) from None
    return cv2
