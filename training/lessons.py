"""The three rounds in which the face network learns: what each shows, and what counts most."""

from typing import NamedTuple


class Lesson(NamedTuple):
    rate: float
    share: float  # of its steps that it takes: under 1, it hands over before the rate is low
    # Views in a batch.
    seen_twice: int  # faces, with two views each
    seen_once: int
    posed: int
    morphed: int
    blended: int
    # Shares of the views.
    voted: float  # of the real faces are FER+'s
    plain: float  # keep their own light
    turned: float
    relit: float
    mouth_alone: float
    eyes_alone: float
    covers: tuple[float, ...]  # on the eyes; the mouth; both; a hand; a patch anywhere
    hand_shadow: float  # its depth
    hand_hides: tuple[float, float]  # shares of a region: under one it is free, over one covered
    askew_weight: float  # how much more often an unvoted head is drawn if turned or lowered
    # In the loss.
    steadiness: float
    mesh: float
    voted_mesh: float  # times that: MediaPipe places features less well on FER+'s few pixels
    forgiven: int  # of a batch's bare regions: some wear real sunglasses or hands, unlabelled


FIRST = Lesson(
    rate=0.008,
    share=1,
    seen_twice=36,
    seen_once=72,
    posed=30,
    morphed=0,
    blended=0,
    voted=0.64,
    plain=0,
    turned=0,
    relit=0,
    mouth_alone=0.07,
    eyes_alone=0.04,
    covers=(0.025, 0.025, 0.008, 0.055, 0.13),
    hand_shadow=0,
    hand_hides=(0.2, 0.55),
    askew_weight=1,
    steadiness=0.8,
    mesh=40,
    voted_mesh=1,
    forgiven=3,
)
# Harder views, once the network can read plain ones.
SECOND = FIRST._replace(
    rate=0.005,
    share=0.66,
    seen_twice=52,
    seen_once=26,
    posed=24,
    morphed=24,
    turned=0.16,
    relit=0.09,
    mouth_alone=0.11,
    eyes_alone=0,
    covers=(0.03, 0.03, 0.004, 0.065, 0.12),
    hand_shadow=0.9,
    hand_hides=(0.15, 0.42),
    askew_weight=1.8,
    steadiness=1.6,
    mesh=110,
    voted_mesh=0.35,
    forgiven=5,
)
# Nearer to real photos again, for the finish.
THIRD = SECOND._replace(
    rate=0.0025,
    share=1,
    seen_twice=38,
    seen_once=22,
    posed=20,
    morphed=16,
    blended=42,
    voted=0.68,
    plain=0.35,
    turned=0.1,
    relit=0.06,
    mouth_alone=0,
    steadiness=1.1,
    mesh=160,
)
