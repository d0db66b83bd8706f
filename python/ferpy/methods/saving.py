"""A fitted pipeline as a model file that the core runs."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

import fercore
from ferpy.files import Kind, Output
from ferpy.kinds import kind_by_name
from ferpy.methods.covers import Covers
from ferpy.methods.features import CropFeatures
from ferpy.methods.mlp import MLPClassifier

MODEL = Kind("model", opening=rb"(?s)FERCORE\0.{12}kind.{12}(user|taught)")
_OTHER_FORMATS = ".csv .html .joblib .json .npz .onnx .parquet .pickle .pkl .pt .tsv .xlsx".split()
_CHECKSUMS = "training.checksums"


def save_model(
    pipeline: Pipeline, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write a file for `Analyzer(model=path)`; an older file stays whole if anything fails.

    The pipeline is one of ferpy's features, then any SimpleImputer and StandardScaler steps, then
    ferpy's MLPClassifier, fitted on crops from `Analyzer.align`. Without `overwrite`, the only
    file that it replaces is another such model.
    """
    write_model(pipeline, model_output(path, overwrite))


def model_output(path: str | os.PathLike[str], overwrite: bool) -> Output:
    output = Output(path, MODEL, overwrite)
    if output.suffix in _OTHER_FORMATS or kind_by_name(output.path.name):
        raise ValueError(f"{output.path}: a model is no {output.suffix} file; end its name in .fer")
    return output


def training_checksums(model_file: bytes | None) -> set[int]:
    """The CRC-32 of each image that `ferpy train` made this model from."""
    stored = fercore.unpack_model(model_file).get(_CHECKSUMS, ()) if model_file else ()
    return set(np.array(stored, np.int32).view(np.uint32).ravel().tolist())


def write_model(pipeline: Pipeline, output: Output, checksums: Iterable[int] = ()) -> None:
    features, *middle, mlp = [
        step for _, step in pipeline.steps if step not in (None, "passthrough")
    ]
    if not isinstance(features, CropFeatures) or not isinstance(mlp, MLPClassifier):
        raise ValueError(
            "a model starts with one of ferpy's features and ends with ferpy.MLPClassifier"
        )
    check_is_fitted(mlp)
    features.check_framing()
    labels = [str(label) for label in mlp.classes_]
    if any("\n" in label for label in labels):
        raise ValueError("a label must be a single line")
    tensors: dict[str, Any] = {
        "kind": "user",
        "labels": "\n".join(labels),
        "crop.side": fercore.ALIGNED_SIDE,
        "crop.landmarks": fercore.ALIGNED_LANDMARKS,
        "covers": np.array(getattr(features, "covers_", Covers()), np.int32),
        **{f"features.{name}": value for name, value in features.settings().items()},
        **_scaling(middle, mlp.fill_),
        "mlp.activation": mlp.core_.activation,
        "mlp.loss": mlp.core_.loss,
        "mlp.layers": len(mlp.coefs_),
    }
    for index, (weights, bias) in enumerate(zip(*mlp.core_.layers(), strict=True)):
        tensors |= {f"mlp.{index}.weights": weights, f"mlp.{index}.bias": bias}
    if seen := sorted(set(checksums)):
        tensors[_CHECKSUMS] = np.array(seen, np.uint32).view(np.int32)
    file = fercore.pack_model(tensors)
    fercore.Model(file)  # never write what cannot be loaded
    with output.writing() as draft:
        draft.write_bytes(file)


def _scaling(steps: list[Any], last_fill: np.ndarray) -> dict[str, np.ndarray]:
    """The steps as one: fill NaN, subtract a mean, divide by a scale."""
    mean, scale, fill = np.zeros(len(last_fill)), np.ones(len(last_fill)), None
    for step in steps:
        if getattr(step, "n_features_in_", None) != len(last_fill):
            raise ValueError(
                f"{step} changes the number of features; an imputer needs keep_empty_features=True"
            )
        if isinstance(step, StandardScaler):
            mean = mean + scale * (step.mean_ if step.with_mean else 0)
            scale = scale * (step.scale_ if step.with_std else 1)
        elif isinstance(step, SimpleImputer) and np.isnan(step.missing_values):
            fill = mean + scale * step.statistics_ if fill is None else fill
        else:
            raise ValueError(f"the core cannot run {step}; only SimpleImputer and StandardScaler")
    fill = mean + scale * last_fill if fill is None else fill
    # A feature that training never saw is NaN in a scaler.
    return {
        "scaling.fill": np.nan_to_num(fill),
        "scaling.mean": np.nan_to_num(mean),
        "scaling.scale": np.nan_to_num(scale, nan=1e30),
    }
