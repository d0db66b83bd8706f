"""Faces drawn on pictures."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont

import fercore
from ferpy.files import Kind, Output
from ferpy.fonts import lettering
from ferpy.images import ImageSource, read_image
from ferpy.palette import UNREADABLE, Colour, colours
from ferpy.placement import place_labels
from ferpy.results import Face, covered_parts

PICTURE = Kind("annotated picture", (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"))

_INK: Colour = (20, 20, 20)
_MESH: Colour = (0, 255, 215)  # far from any skin
_AXES: tuple[Colour, ...] = ((255, 80, 80), (80, 220, 100), (70, 150, 255))  # side, up, ahead
_SMALLEST_TEXT = 11  # pixels
_LONGEST_NAME = 40  # letters
_SMALLEST_WITH_LANDMARKS = 60  # pixels; on a smaller face they hide what they mark
_SMOOTHING = 3  # Pillow's lines are jagged, so they are drawn this many times larger and reduced


def annotate(
    image: ImageSource,
    faces: Iterable[Face],
    order: str = "bgr",
    *,
    pose: bool = False,
    mesh: bool = False,
) -> np.ndarray:
    """A BGR copy of `image` with each face's box, landmarks and expression.

    `pose` adds the head's axes (blue points ahead), and `mesh` the mesh's points. In a crowd a
    label moves, shortens, or is left out, rather than hide another face or label.
    """
    faces = list(faces)
    if not all(isinstance(face, Face) for face in faces):
        raise TypeError("faces must be the result of an analysis, or a list of its faces")
    canvas = fercore.to_bgr(*read_image(image, order))
    height, width = canvas.shape[:2]
    boxes = np.reshape([face.box for face in faces], (-1, 4)).round().astype(int)
    sizes = [_text_size(face, max(width, height)) for face in faces]
    labels = [
        [_text_mask(pieces, size) for pieces in _wordings(face)]
        for face, size in zip(faces, sizes, strict=True)
    ]
    places = place_labels(
        boxes, [[mask.size for mask in masks] for masks in labels], (width, height)
    )

    plates = []
    for face, box, size, masks, place in zip(faces, boxes, sizes, labels, places, strict=True):
        colour = UNREADABLE if face.expression is None else colours(face.scores)[face.expression]
        line = max(1, round(size / 7))
        _outline(canvas, box, line, colour)
        if mesh:
            _dots(canvas, face.mesh[:, :2], max(0.4, _size(face) / 200), _MESH)
        elif _size(face) > _SMALLEST_WITH_LANDMARKS:
            _dots(canvas, face.landmarks, line + 0.5, colour)
        if pose:
            _axes(canvas, face, line)
        if place:
            mask, corner = masks[place.wording], np.array([place.left, place.top])
            _link(canvas, box, np.append(corner, corner + mask.size), line, colour)
            plates.append((mask, place, colour))
    for mask, (_, left, top), colour in plates:  # last, so that no line crosses a text
        canvas[top : top + mask.height, left : left + mask.width] = colour[::-1]
        _paint(canvas, mask, left, top, _INK)
    return canvas


def _size(face: Face) -> float:
    x0, y0, x1, y1 = face.box
    return math.sqrt((x1 - x0) * (y1 - y0))


def _text_size(face: Face, longest_side: int) -> int:
    """Large enough to read when the picture fills a screen, and larger for a large face."""
    least = max(_SMALLEST_TEXT, min(longest_side / 110, _size(face) / 3))
    return round(max(least, min(_size(face) / 9, longest_side / 32)))


def _wordings(face: Face) -> list[tuple[str, ...]]:
    """The label's pieces, in ever shorter wordings."""
    track = "" if face.track_id is None else f"#{face.track_id}"
    covered = covered_parts(face.eyes_visible, face.mouth_visible)
    note = covered and f"({covered})"
    if face.expression is None:
        name, confidence = "unreadable", ""
    else:
        name, confidence = " ".join(face.expression.split()), f"{face.confidence:.0%}"
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME] + "..."
    wordings = (track, name, confidence, note), (track, name, confidence), (track, name), (track,)
    return list(dict.fromkeys(tuple(filter(None, pieces)) for pieces in wordings if any(pieces)))


@lru_cache(maxsize=1024)
def _text_mask(pieces: tuple[str, ...], size: int) -> Image.Image:
    """A label's plate, with each piece in a font that has its letters."""
    masks, space = [_piece_mask(piece, size) for piece in pieces], round(size / 3.5)
    plate = Image.new("L", (space + sum(mask.width + space for mask in masks), masks[0].height))
    left = space
    for mask in masks:
        plate.paste(mask, (left, 0))
        left += mask.width + space
    return plate


@lru_cache(maxsize=4096)
def _piece_mask(text: str, size: int) -> Image.Image:
    text, file = (text, None) if text.isascii() else lettering(text)
    font = _font(file, size)
    mask = Image.new("L", (math.ceil(font.getlength(text)), round(1.35 * size)))
    ImageDraw.Draw(mask).text((0, size), text, 255, font, anchor="ls")
    return mask


@lru_cache(maxsize=64)
def _font(file: Path | None, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.truetype(file, size) if file else ImageFont.load_default(size)


def _outline(canvas: np.ndarray, box: np.ndarray, line: int, colour: Colour) -> None:
    x0, y0, x1, y1 = box.clip(0)
    inside = canvas[y0:y1, x0:x1]
    inside[:line] = inside[-line:] = inside[:, :line] = inside[:, -line:] = colour[::-1]


def _link(
    canvas: np.ndarray, box: np.ndarray, label: np.ndarray, line: int, colour: Colour
) -> None:
    """The shortest line from a face to a label that does not touch it."""
    ends = np.array([np.maximum(box[:2], label[:2]), np.minimum(box[2:], label[2:])])
    apart = ends[0] > ends[1]
    if apart.any():
        _line(canvas, np.where(apart, ends, ends.mean(axis=0)), line, colour)


def _axes(canvas: np.ndarray, face: Face, line: int) -> None:
    yaw, pitch, roll = np.radians(face.pose)
    roll -= np.radians(face.rotation)  # the pose is that in the upright picture
    turned = _rotation(0, 1, roll) @ _rotation(0, 2, yaw) @ _rotation(2, 1, pitch)
    nose = face.landmarks[2]
    tips = nose + _size(face) * (turned * [0.3, -0.3, -0.7])[:2].T  # y is down, and z away
    for tip, colour in zip(tips, _AXES, strict=True):
        _line(canvas, np.array([nose, tip]), line + 0.5, colour)


def _rotation(axis: int, towards: int, angle: float) -> np.ndarray:
    matrix, plane = np.eye(3), np.ix_([axis, towards], [axis, towards])
    matrix[plane] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return matrix


def _line(canvas: np.ndarray, ends: np.ndarray, width: float, colour: Colour) -> None:
    with _smooth(canvas, ends, width, colour) as (draw, points):
        draw.line(points, 255, round(width * _SMOOTHING))


def _dots(canvas: np.ndarray, centres: np.ndarray, radius: float, colour: Colour) -> None:
    reach = radius * _SMOOTHING
    with _smooth(canvas, centres, radius, colour) as (draw, points):
        for x, y in points:
            draw.ellipse((x - reach, y - reach, x + reach, y + reach), 255)


@contextmanager
def _smooth(
    canvas: np.ndarray, points: np.ndarray, margin: float, colour: Colour
) -> Iterator[tuple[ImageDraw.ImageDraw, Sequence[tuple[float, float]]]]:
    """An enlarged sheet around `points`, and the places on it of those that are not NaN."""
    points = points[np.isfinite(points).all(axis=1)]
    size = canvas.shape[1::-1]
    corner = np.clip(points.min(axis=0, initial=max(size)) - margin - 1, 0, size).astype(int)
    end = np.clip(points.max(axis=0, initial=0) + margin + 2, corner, size).astype(int)
    sheet = Image.new("L", ((end - corner) * _SMOOTHING).tolist())
    yield ImageDraw.Draw(sheet), [(x, y) for x, y in ((points - corner) * _SMOOTHING).tolist()]
    if sheet.width and sheet.height:
        _paint(canvas, sheet.reduce(_SMOOTHING), int(corner[0]), int(corner[1]), colour)


def _paint(canvas: np.ndarray, mask: Image.Image, left: int, top: int, colour: Colour) -> None:
    """Only the part under `mask` goes through Pillow, which keeps large frames quick."""
    under = canvas[top : top + mask.height, left : left + mask.width]
    patch = Image.fromarray(np.ascontiguousarray(under))
    patch.paste(colour[::-1], mask=mask)
    under[:] = patch


def save_picture(output: Output, bgr: np.ndarray) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = output.kind.stamp
    lossy = {"quality": 92} if output.suffix in (".jpg", ".jpeg", ".webp") else {}
    with output.writing() as draft:
        Image.fromarray(bgr[..., ::-1]).save(draft, None, exif=exif, **lossy)
