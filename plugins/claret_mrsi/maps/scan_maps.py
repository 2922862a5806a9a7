"""A study's answers for one scan, on the scan's grid."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Answer, Array, BlockPrediction, InputError, Study
from claret.io import Image, fold_case
from claret_mrsi.cohort.labels import GOOD, HEALTHY
from claret_mrsi.cohort.training_data import TrainingData
from claret_mrsi.maps.nosologic import OPACITY, Palette, nosologic_colors
from claret_mrsi.maps.slice_view import SliceView, read_anatomy


@attrs.frozen(eq=False)
class ScanMaps:
    """Maps are (x, y, z). In an empty voxel every probability is 0."""

    name: str
    affine: Array | None
    classes: Mapping[str, Array]
    """The probability of each class."""
    decisions: Array
    """The called class's name, or "empty" or "unfamiliar"."""
    tumor: Array | None
    """1 − P(healthy); None if the study has no class "healthy"."""
    quality: Array | None
    """P(good); None if the study did not learn the quality."""
    empty: Array
    unfamiliar: Array
    """Where the spectrum is unlike anything in the training data."""
    in_training: bool
    classifiers: Mapping[str, str]
    """By task."""
    anatomy: Image | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, prediction: BlockPrediction, memory: TrainingData) -> "ScanMaps":
        """From one result of `Study.predict_blocks`."""
        meta, answers = (
            prediction.block.meta,
            {fold_case(k): v for k, v in prediction.answers.items()},
        )
        empty = meta["empty"]
        unfamiliar = memory.unfamiliar(prediction.block.values).reshape(empty.shape) & ~empty
        classes, qualities = (_shares(answers.get(task), empty) for task in ("class", "quality"))
        called = answers.get("class") or answers["quality"]
        names = np.array(called.classes)[called.decisions].reshape(empty.shape)
        in_training = memory.includes(meta["patient"], meta["fingerprint"])
        anatomy, notes = _anatomy(meta)
        notes += [caution for answer in answers.values() for caution in answer.cautions()]
        if in_training:
            notes.append("This patient was in the training data, so the map flatters the model.")
        if GOOD not in qualities:
            notes.append("The study did not learn the quality, so poor spectra are not faded.")
        if HEALTHY not in classes:
            notes.append("The study has no class “healthy”, so there is no tumor probability.")
        return cls(
            prediction.block.name,
            meta["affine"],
            classes,
            decisions=np.where(empty, "empty", np.where(unfamiliar, "unfamiliar", names)),
            tumor=(1 - classes[HEALTHY]) * ~empty if HEALTHY in classes else None,
            quality=qualities.get(GOOD),
            empty=empty,
            unfamiliar=unfamiliar,
            in_training=in_training,
            classifiers={task: answer.classifier for task, answer in answers.items()},
            anatomy=anatomy,
            notes=(*meta["notes"], *notes),
        )

    @property
    def trust(self) -> Array:
        """The quality, or 0 where a voxel must stay uncolored."""
        usable = ~(self.empty | self.unfamiliar)
        return np.asarray(usable * (1.0 if self.quality is None else self.quality))

    def colors(self, palette: Palette = "traffic") -> Array:
        """(x, y, z, 4) RGBA. With no tumor probability, the called class gives the hue."""
        if self.tumor is not None:
            return nosologic_colors(self.tumor, self.trust, palette)
        from matplotlib.colors import to_rgba

        from claret.report import color

        colors = np.zeros((*self.empty.shape, 4))
        for number, name in enumerate(self.classes):
            colors[self.decisions == name] = to_rgba(color(number))
        colors[..., 3] *= OPACITY * self.trust
        return colors

    def table(self) -> dict[str, Array]:
        """The columns of voxels.csv."""
        columns = {
            **dict(zip("xyz", np.indices(self.empty.shape), strict=True)),
            "label": self.decisions,
            "tumor": self.tumor,
            "quality": self.quality,
            **{f"p_{name}": shares for name, shares in self.classes.items()},
            "unfamiliar": self.unfamiliar.astype(int),
        }
        return {name: values.ravel() for name, values in columns.items() if values is not None}


def predict_scan(
    study: Study, path: Path | str, classifier: str | None = None, **options: Any
) -> ScanMaps:
    """One scan's maps. `options` are those of ``claret predict``, such as `anatomy`."""
    if Path(path).is_dir():
        raise InputError(f"{path}: this is a folder. Name one scan in it")
    (prediction,) = study.predict_blocks(path, classifier, **options)
    return ScanMaps.of(prediction, study.usable_reader().memory)


def _shares(answer: Answer | None, empty: Array) -> dict[str, Array]:
    if answer is None:
        return {}
    shares = answer.probabilities.T.reshape(-1, *empty.shape) * ~empty
    return dict(zip(answer.classes, shares.astype(np.float32), strict=True))


def _anatomy(meta: Mapping[str, Any]) -> tuple[Image | None, list[str]]:
    """An image that does not fit is an error if the user named it, and else left out."""
    path, affine, grid = meta["anatomy"], meta["affine"], meta["grid"]
    if path is None:
        return None, ["The scan states no position, so left and right are unknown."] * (
            affine is None
        )
    try:
        if affine is None:
            raise InputError(f"{path}: the scan states no position, so it cannot be laid over this")
        image = read_anatomy(path)
        views = (SliceView.of(affine, grid, z, pixels=32) for z in range(grid[2]))
        if not any(np.isfinite(view.resample(image)).any() for view in views):
            raise InputError(f"{path}: the scan lies outside this image. Are both of one visit?")
    except InputError as error:
        if meta["anatomy_given"]:
            raise
        return None, [f"The anatomy was left out. {str(error).replace(str(path), path.name)}"]
    return image, []
