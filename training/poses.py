"""How muscles move a face, after the Facial Action Coding System (Ekman and Friesen 1978), and the
expressions that people make of them when asked to pose."""

from typing import NamedTuple


class Pull(NamedTuple):
    """A Gaussian patch on each side of FER+'s template, `x` pixels from its middle."""

    x: float
    y: float
    spread_x: float
    spread_y: float
    outwards: float = 0
    down: float = 0
    shadow: float = 0


class Action(NamedTuple):
    units: str  # the action units that it shows
    pulls: list[Pull]


ACTIONS = {
    "raise inner brows": Action(
        "AU01", [Pull(4, 13.5, 3, 3, -0.2, -1.3), Pull(3, 8.5, 3, 0.5, shadow=0.08)]
    ),
    "raise brows": Action(
        "AU01 AU02", [Pull(8.5, 12.5, 5.5, 2.8, down=-1.4), Pull(6, 7.5, 5, 0.5, shadow=0.06)]
    ),
    "lower brows": Action(
        "AU04",
        [
            Pull(5.5, 14.5, 4, 2.6, -1.1, 1.3),
            Pull(1.3, 15.5, 0.55, 2.2, shadow=0.18),
            Pull(6, 17, 3, 1.2, shadow=0.12),
        ],
    ),
    "knit brows": Action("AU04", [Pull(5, 14, 3.5, 3, -1), Pull(1.3, 14, 0.55, 2.2, shadow=0.12)]),
    "widen eyes": Action(
        "AU05", [Pull(8.75, 17.2, 2.5, 1.1, down=-0.55), Pull(8.75, 20, 2.5, 0.9, down=0.15)]
    ),
    "tighten lids": Action(
        "AU07", [Pull(8.75, 20, 3, 1.1, down=-0.5), Pull(8.75, 17.3, 3, 1, down=0.3)]
    ),
    "raise cheeks": Action(
        "AU06 AU07", [Pull(10, 23, 4, 2.6, down=-0.8), Pull(9.5, 22, 2.5, 0.5, shadow=0.08)]
    ),
    "wrinkle nose": Action(
        "AU09",
        [
            Pull(4.5, 28, 3.5, 5, down=-1.6),
            Pull(1.5, 19.5, 2, 0.6, shadow=0.15),
            Pull(5.5, 27.5, 0.9, 2.5, shadow=0.25),
        ],
    ),
    "smile": Action(
        "AU12",
        [
            Pull(7.5, 35.5, 3, 3.5, 1.1, -1.3),
            Pull(10, 27, 4, 4, down=-0.6),
            Pull(10, 33, 0.9, 3, shadow=0.14),
        ],
    ),
    "drop lip corners": Action(
        "AU15", [Pull(7.8, 37, 2.8, 3.2, down=1.4), Pull(8.5, 39, 0.9, 2, shadow=0.1)]
    ),
    "raise chin": Action(
        "AU17", [Pull(2.5, 39, 4, 4.5, down=-0.6), Pull(2, 41, 3, 0.8, shadow=0.08)]
    ),
    "flatten smile": Action("AU20", [Pull(9, 36, 3.6, 4.5, 0.4, 2), Pull(10, 27, 4, 4, down=0.6)]),
    "stretch lips": Action("AU20", [Pull(7.5, 37, 3.6, 4, 1.8, 0.6)]),
    "press lips": Action(
        "AU23 AU24",
        [
            Pull(3, 34.3, 4, 1.5, down=0.8),
            Pull(3, 38.7, 4, 1.8, down=-1.2),
            Pull(7, 36, 3, 3, -0.9),
            Pull(3, 34.8, 3, 0.8, shadow=-0.06),
            Pull(3, 38, 3, 0.9, shadow=-0.06),
        ],
    ),
}


class Pose(NamedTuple):
    label: str | None  # None teaches the units alone
    weight: float
    eyes_from: str
    mouth_from: str
    actions: tuple[str, ...] = ()
    strength: tuple[float, float] = (0.5, 1.7)


_GLARE = ("lower brows", "tighten lids", "press lips", "raise chin")
_WORRY = ("raise inner brows", "knit brows", "widen eyes")
_POUT = ("raise inner brows", "knit brows", "drop lip corners", "raise chin")
_STARE = ("raise brows", "widen eyes")
_SNEER = ("wrinkle nose", "lower brows", "tighten lids", "raise cheeks")
_CLEAR = (0.9, 1.7)
POSES = [
    Pose("anger", 2, "anger", "neutral", _GLARE, (0.3, 1.1)),
    Pose("anger", 3, "neutral", "neutral", _GLARE),
    Pose("anger", 1.5, "neutral", "neutral", ("knit brows", "press lips", "raise chin"), _CLEAR),
    Pose("anger", 1, "neutral", "neutral", ("lower brows", "widen eyes"), _CLEAR),
    Pose("anger", 0.7, "anger", "contempt", ("press lips", "flatten smile"), (0.2, 0.8)),
    Pose("fear", 1.5, "fear", "happiness", ("flatten smile",), (0.6, 1.3)),
    Pose("fear", 2, "neutral", "happiness", (*_WORRY, "flatten smile"), _CLEAR),
    Pose("fear", 1.5, "neutral", "surprise", (*_WORRY, "stretch lips"), _CLEAR),
    Pose("fear", 0.7, "sadness", "fear", ("widen eyes", "stretch lips")),
    Pose("sadness", 2.5, "neutral", "neutral", _POUT),
    Pose("sadness", 1, "neutral", "neutral", _POUT[2:], _CLEAR),
    Pose("sadness", 1, "sadness", "neutral", _POUT, (0.3, 1.2)),
    Pose("disgust", 2, "disgust", "neutral", ("wrinkle nose",), (0, 1)),
    Pose("disgust", 1, "anger", "neutral", ("wrinkle nose", "tighten lids"), _CLEAR),
    Pose("disgust", 2, "neutral", "neutral", _SNEER),
    Pose("disgust", 1, "neutral", "disgust", _SNEER),
    Pose("happiness", 2, "neutral", "neutral", ("smile",)),
    Pose("happiness", 1, "neutral", "neutral", ("smile", "raise cheeks")),
    Pose("surprise", 1.5, "neutral", "surprise", _STARE, (0.3, 1.5)),
    Pose("surprise", 0.7, "neutral", "neutral", _STARE, (1.1, 1.8)),
    # These keep a seam or a warp from being a sign in itself.
    Pose("neutral", 6, "neutral", "neutral", tuple(ACTIONS), (-0.3, 0.2)),
    Pose("happiness", 1, "neutral", "happiness"),
    Pose("surprise", 0.7, "surprise", "surprise"),
    *(Pose(None, 0.25, "neutral", "neutral", (action,)) for action in ACTIONS),
]
