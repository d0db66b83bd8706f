"""The live window, which Matplotlib draws."""

from collections.abc import Generator, Iterable

from ferpy.drawing import annotate
from ferpy.results import Frame


def shown(
    frames: Iterable[Frame], title: str, *, pose: bool = False, mesh: bool = False
) -> Generator[Frame]:
    """Pass `frames` on while showing them, until the user closes the window or presses Q."""
    from matplotlib import pyplot

    with pyplot.rc_context({"toolbar": "none"}):
        figure = pyplot.figure(f"ferpy: {title}")
    try:
        if figure.canvas.required_interactive_framework is None:
            raise OSError("--show needs a display, and a Python with Tk (Debian: python3-tk)")
        axes, picture = figure.add_axes((0, 0, 1, 1)), None
        axes.set_axis_off()
        for frame in frames:
            rgb = annotate(frame.image, frame.faces, pose=pose, mesh=mesh)[..., ::-1]
            if picture is None:
                picture = axes.imshow(rgb, interpolation="nearest")
                pyplot.show(block=False)
            picture.set_data(rgb)
            figure.canvas.draw()
            figure.canvas.flush_events()
            yield frame
            if not pyplot.fignum_exists(figure.number):
                return
    finally:
        pyplot.close(figure)
