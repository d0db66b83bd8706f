"""Frames as a camera gives them: a known number of faces, a cluttered room, and sensor noise.

The faces are even-numbered people of the London set, which trained nothing and chose no setting.
Without the shared folder they are the sample portrait.
"""

import itertools
from pathlib import Path

import av
import cv2
import numpy as np

from tests.support import portrait, scene
from training.data import shared_folder

Size = tuple[int, int]
SIZES = [(320, 240), (640, 480), (1920, 1080)]
FRAME_RATE = 30
NOISE = 3  # the standard deviation, in gray levels
PAN = 0.004  # of the frame's width for each frame


def size_name(size: Size) -> str:
    return f"{size[0]}×{size[1]}"


def _tiled(tile: np.ndarray, size: Size) -> np.ndarray:
    repeats = size[1] // len(tile) + 1, size[0] // tile.shape[1] + 1, 1
    return np.tile(tile, repeats)[: size[1], : size[0]]


def _clutter(size: Size) -> np.ndarray:
    """A photo without a face, or the portrait's flag, uniform and medals upside down."""
    photo = shared_folder() / "data/media/noface_coffee.jpg"
    return _tiled(cv2.imread(str(photo)) if photo.exists() else portrait(0.7)[:245:-1], size)


def _heads(height: int) -> list[np.ndarray]:
    files = sorted(shared_folder().glob("data/london/*/0[1-3]0_*.jpg"))
    photos = [cv2.imread(str(file))[40:500, 90:450] for file in files] or [portrait()]
    zooms = (height / len(photo) for photo in photos)
    return [
        cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for photo, zoom in zip(photos, zooms, strict=True)
    ]


def noisy(picture: np.ndarray, seed: int = 0) -> np.ndarray:
    noise = np.empty(picture.shape, np.int16)
    cv2.setRNGSeed(seed + 1)
    cv2.randn(noise.reshape(len(noise), -1), 0, NOISE)
    return cv2.add(picture, noise, dtype=cv2.CV_8U)


def clip(size: Size, count: int, faces: int = 1, panning: bool = True) -> list[np.ndarray]:
    """Frames that end where they began. Either the camera sways, or the faces do."""
    width, height = size
    reach = int(PAN * width * count / 2)
    room = _clutter((width + reach, height))
    heads = itertools.cycle(_heads(int(height * (0.6 if faces == 1 else 0.3))))
    places = [
        (
            next(heads),
            width // 40 + i * (width - reach) // faces,
            height // 10 + i % 2 * height // 3,
        )
        for i in range(faces)
    ]
    frames = []
    for index in range(count):
        shift = round(reach * (1 - np.cos(2 * np.pi * index / count)) / 2)
        moved = ((head, left + shift, top) for head, left, top in places)
        backdrop = room, shift * panning - reach, 0
        frames.append(noisy(scene(backdrop, *moved, size=size), index))
    return frames


def recording(name: str) -> list[np.ndarray]:
    """A shared video, played forwards and back so that it can repeat without a cut."""
    with av.open(shared_folder() / f"data/media/video_{name}.mp4") as container:
        frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    return frames + frames[-2:0:-1]


def portrait_frame() -> np.ndarray:
    """640x480 without noise or the shared folder, so that counts of instructions are comparable."""
    return scene((_tiled(portrait(0.7)[:245:-1], (640, 480)), 0, 0), (portrait(0.6), 20, 48))


def gray(size: Size) -> np.ndarray:
    return noisy(cv2.cvtColor(cv2.resize(portrait(), size), cv2.COLOR_BGR2GRAY))


def h264(path: Path, frames: list[np.ndarray], megabits: float) -> Path:
    """At 25 frames a second. So short a clip misses its bit rate, and is corrected twice."""
    wanted = asked = megabits * 1e6
    for _ in range(3):
        with av.open(path, "w") as container:
            options = {"preset": "veryfast", "b": str(int(asked))}
            video = container.add_stream("libx264", 25, options)
            video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
            for bgr in frames:
                container.mux(video.encode(av.VideoFrame.from_ndarray(bgr, format="bgr24")))
            container.mux(video.encode())
        asked *= wanted / (path.stat().st_size * 8 * 25 / len(frames))
    return path


def repeated(source: Path, path: Path, laps: int) -> Path:
    """A long video made of one from `h264`, without encoding it again."""
    with av.open(path, "w") as out, av.open(source) as first:
        video = out.add_stream_from_template(first.streams.video[0])
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in first.demux() if p.size]
        tick = first.streams.video[0].time_base
        length = round(len(packets) / 25 / tick)
        for lap, (data, pts, dts, is_keyframe) in itertools.product(range(laps), packets):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = video, tick, is_keyframe
            packet.pts, packet.dts = pts + lap * length, dts + lap * length
            out.mux(packet)
    return path


def uncompressed(path: Path, frames: list[np.ndarray]) -> Path:
    """A .y4m video, which costs next to nothing to decode."""
    height, width = frames[0].shape[:2]
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F{FRAME_RATE}:1 Ip A1:1 C420jpeg\n".encode())
        for bgr in frames:
            file.write(b"FRAME\n" + cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420).tobytes())
    return path
