"""`ferpy demo` and `ferpy info`."""

import importlib.util
import time
from pathlib import Path

import fercore
from ferpy.analyzer import Analyzer
from ferpy.cli.options import OVERWRITE, option, section
from ferpy.files import check_outputs, one_line, optional_output
from ferpy.images import read_image


def sample_portrait() -> Path:
    """Grace Hopper, by the US Navy: a public-domain photo that Matplotlib ships."""
    spec = importlib.util.find_spec("matplotlib")
    if spec is None or spec.origin is None:
        raise ImportError("the demo's portrait comes with Matplotlib: pip install matplotlib")
    return Path(spec.origin).parent / "mpl-data" / "sample_data" / "grace_hopper.jpg"


@section("Output", option("--annotate", Path, "Also draw the result to this picture."), OVERWRITE)
def demo(annotate: Path | None, overwrite: bool) -> None:
    """Read the expression in a public-domain portrait. Needs no input."""
    from ferpy import drawing

    portrait, picture = sample_portrait(), optional_output(annotate, drawing.PICTURE, overwrite)
    check_outputs([picture], [portrait])
    analyzer, (pixels, order) = Analyzer(), read_image(portrait)
    faces = analyzer.analyze(pixels, order)
    started = time.perf_counter()
    analyzer.analyze(pixels, order)
    milliseconds = 1000 * (time.perf_counter() - started)

    print(
        f"{portrait.name}: {len(faces)} face in {milliseconds:.1f} ms ({fercore.instruction_set()})"
    )
    for face in faces:
        print("\n  {} at {:.0f}, {:.0f}, {:.0f}, {:.0f}\n".format(face.expression, *face.box))
        for label, score in sorted(face.scores.items(), key=lambda item: -item[1]):
            print(f"  {label:<10} {score:6.1%}  {'#' * round(40 * score)}".rstrip())
        pose = "yaw {:.0f}, pitch {:.0f} and roll {:.0f} degrees".format(*face.pose)
        print(f"\n  {pose}; quality {face.quality:.2f}")
    print("\nThese are scores for what a face shows, not for what a person feels.")
    if picture:
        drawing.save_picture(picture, drawing.annotate(pixels, faces, order))
        print(f"Drawn to {annotate}.")
    print("Next: ferpy analyze YOUR_PHOTO.jpg --annotate faces.jpg")


@section("Options", option("--model", Path, "Describe this model file."))
def info(model: Path | None) -> None:
    """Show the version, the instruction set in use, the model and the limits."""
    analyzer = Analyzer(model)
    file = analyzer.model_file or fercore.builtin_model_file()
    method = fercore.unpack_model(file).get("features.method", "expression network")
    available = ", ".join(fercore.instruction_sets())
    facts = {
        "version": fercore.__version__,
        "instruction set": f"{fercore.instruction_set()} (of {available})",
        "model": f"{model or 'built in'}: {method}, {len(file) / 1000:.0f} kB",
        "labels": ", ".join(analyzer.labels),
        "action units": ", ".join(analyzer.unit_names) or "none",
        "blendshapes": ", ".join(analyzer.blendshape_names) or "none",
        "detector": f"built in, {len(fercore.builtin_detector_file()) / 1000:.0f} kB",
        "model format": str(fercore.MODEL_FORMAT_VERSION),
        "image limit": f"{fercore.MAX_IMAGE_PIXELS // 10**6} megapixels",
    }
    for name, value in facts.items():
        print(f"{name:<16} {one_line(value)}")
