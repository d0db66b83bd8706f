"""A fitted pipeline as a model file that the core runs."""

import os
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

import fercore
from ferpy.files import replacing
from ferpy.methods.features import CropFeatures
from ferpy.methods.mlp import MLPClassifier


def save_model(pipeline: Pipeline, path: str | os.PathLike[str]) -> None:
    """Write a file for `Analyzer(model=path)`; an older file stays whole if anything fails.

    The pipeline is one of ferpy's features, then any SimpleImputer and StandardScaler steps, then
    ferpy's MLPClassifier, fitted on crops from `Analyzer.align`.
    """
    features, *middle, mlp = [
        step for _, step in pipeline.steps if step not in (None, "passthrough")
    ]
    if not isinstance(features, CropFeatures) or not isinstance(mlp, MLPClassifier):
        raise ValueError(
            "a model starts with one of ferpy's features and ends with ferpy.MLPClassifier"
        )
    check_is_fitted(mlp)
    labels = [str(label) for label in mlp.classes_]
    if any("\n" in label for label in labels):
        raise ValueError("a label must be a single line")
    tensors: dict[str, Any] = {
        "kind": "taught",
        "labels": "\n".join(labels),
        "crop.side": fercore.ALIGNED_SIDE,
        "crop.landmarks": fercore.unpack_model(fercore.builtin_model_file())["crop.landmarks"],
        **{f"features.{name}": value for name, value in features.settings().items()},
        **_scaling(middle, mlp.fill_),
        "mlp.activation": mlp.core_.activation,
        "mlp.loss": mlp.core_.loss,
        "mlp.layers": len(mlp.coefs_),
    }
    for index, (weights, bias) in enumerate(zip(*mlp.core_.layers(), strict=True)):
        tensors |= {f"mlp.{index}.weights": weights, f"mlp.{index}.bias": bias}
    file = fercore.pack_model(tensors)
    fercore.Model(file)  # never write what cannot be loaded
    with replacing(path) as draft:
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
