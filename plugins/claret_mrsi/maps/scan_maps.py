"""A study's answers for one scan, on the scan's grid."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Answer, Array, BlockPrediction, InputError, Study
from claret.errors import listed
from claret.io import Image, fold_case
from claret_mrsi.cohort.folder import is_export, is_one_series
from claret_mrsi.cohort.labels import GOOD
from claret_mrsi.cohort.training_data import TrainingData
from claret_mrsi.maps.nosologic import OPACITY, Palette, nosologic_colors
from claret_mrsi.maps.overlay import Overlay
from claret_mrsi.maps.slice_view import anatomy_under
from claret_mrsi.scan import Scan

USABLE = 0.5
"""The trust from which a voxel's class is counted."""


@attrs.frozen(eq=False)
class ScanMaps:
    """Maps are (x, y, z). In a voxel that is empty or was not excited, every probability is 0."""

    name: str
    """The scan's."""
    affine: Array | None
    """From voxel indices to RAS millimeters."""
    classes: Mapping[str, Array]
    """The probability of each class."""
    decisions: Array
    """The called class's name, or "empty", "outside" or "unfamiliar"."""
    tumor: Array | None
    """The summed probability of the classes that are tumor; None if the study has none."""
    quality: Array | None
    """P(good); None if the study did not learn the quality."""
    empty: Array
    """Where there is no signal, or the voxel lies outside the excited box."""
    unfamiliar: Array
    """Where the spectrum is unlike anything in the training data."""
    in_training: bool
    """Whether the study was trained on this scan or patient."""
    classifiers: Mapping[str, str]
    """By task."""
    anatomy: Image | None
    """The image to draw the maps on."""
    notes: tuple[str, ...]
    """What the reader of the map must know."""
    description: Mapping[str, str]
    """The scan's protocol, grid and position in words."""
    scan: Scan
    """The spectra."""
    choices: tuple[str, ...] = ()
    """What was chosen in an export."""
    tumor_classes: tuple[str, ...] = ()
    """The classes that `tumor` sums."""

    @classmethod
    def of(cls, prediction: BlockPrediction, memory: TrainingData) -> "ScanMaps":
        """From one result of `Study.predict_blocks`."""
        meta, answers = (
            prediction.block.meta,
            {fold_case(k): v for k, v in prediction.answers.items()},
        )
        block, empty = prediction.block, meta["empty"] | meta["outside"]
        unfamiliar = np.zeros(empty.shape, bool)
        unfamiliar[~empty] = memory.unfamiliar(block.values[~empty.ravel()])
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
        if mismatch := memory.echo_mismatch(block, ~empty.ravel()):
            if not meta["allow_mismatch"]:
                raise InputError(
                    f"{block.name}: {mismatch}, so the map would mislead. To predict anyway, give "
                    "--allow-mismatch"
                )
            unfamiliar = ~empty
            notes.append(f"This map may mislead: {mismatch}.")
        tumor = _tumor(classes, memory, notes)
        if (suspicious := _suspicious(tumor, unfamiliar)).any():
            notes.append(
                f"{suspicious.sum():,} voxels look like tumor but are unlike the training data. "
                "They keep their color and get a cross. Read their spectra."
            )
        unread = [meta["empty"], meta["outside"], unfamiliar & (~suspicious | bool(mismatch))]
        return cls(
            block.name,
            meta["affine"],
            classes,
            decisions=np.select(unread, ["empty", "outside", "unfamiliar"], names),
            tumor=tumor,
            quality=qualities.get(GOOD),
            empty=empty,
            unfamiliar=unfamiliar,
            in_training=in_training,
            classifiers={task: answer.classifier for task, answer in answers.items()},
            anatomy=anatomy,
            notes=(*meta["notes"], *notes),
            description=meta["scan"].description(),
            scan=meta["scan"],
            choices=meta["choices"],
            tumor_classes=tuple(name for name in classes if memory.role(name) is not False),
        )

    @property
    def trust(self) -> Array:
        """The quality, or 0 where a voxel must stay uncolored.

        An unfamiliar voxel that looks like tumor keeps its color, so that it is not overlooked.
        """
        quality = ~self.empty * (1.0 if self.quality is None else self.quality)
        shown = np.maximum(quality, USABLE) * _suspicious(self.tumor, self.unfamiliar)
        return np.where(self.unfamiliar, shown, quality)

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

    def overlay(self, palette: Palette = "traffic") -> Overlay:
        """The map for reports and DICOM. A lesion is usable voxels that are called tumor."""
        usable, none = self.trust >= USABLE, np.zeros_like(self.empty)
        if self.tumor is None:
            title, shares, abnormal = "Usable spectra", self.trust, None
            colors = nosologic_colors(1 - shares, 1.0 * ~self.empty, palette)
        else:
            title, shares, colors = "Tumor probability", self.tumor, self.colors(palette)
            abnormal = usable & np.isin(self.decisions, self.tumor_classes)

        def scale(values: Array) -> Array:
            return nosologic_colors(1 - values if self.tumor is None else values, 1.0, palette)

        values, criterion = np.where(usable, shares, np.nan), "spectra that are called tumor"
        parts = values, colors, scale, (0.0, 1.0), abnormal, none, criterion, self.notes
        return Overlay(title, self.scan, self.anatomy, *parts)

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
    """Map one scan.

    Args:
        study: One that was trained on a cohort.
        path: The scan, or an export.
        classifier: By default the best of each task.
        **options: Those of ``claret predict``, such as `anatomy` or `series`.

    Returns:
        The maps, on the scan's grid.
    """
    if Path(path).is_dir() and not (is_export(Path(path)) or is_one_series(Path(path))):
        raise InputError(f"{path}: this is a folder. Name one scan in it")
    (prediction,) = study.predict_blocks(path, classifier, **options)
    return ScanMaps.of(prediction, study.usable_reader().memory)


def _tumor(classes: Mapping[str, Array], memory: TrainingData, notes: list[str]) -> Array | None:
    """A study may hold no role for a class. Beside a class that is no tumor, it counts as tumor."""
    roles = {name: memory.role(name) for name in classes}
    counted = [name for name, role in roles.items() if role is not False]
    if not 0 < len(counted) < len(roles):
        notes.append("The study does not tell tumor from other tissue, so there is no tumor map.")
        return None
    if len(roles) > 2 or None in roles.values():
        notes.append(f"The tumor probability is that of: {listed(counted)}.")
    return np.asarray(np.sum([classes[name] for name in counted], axis=0).clip(0, 1))


def _suspicious(tumor: Array | None, unfamiliar: Array) -> Array:
    return np.zeros_like(unfamiliar) if tumor is None else unfamiliar & (tumor >= 0.5)


def _shares(answer: Answer | None, empty: Array) -> dict[str, Array]:
    if answer is None:
        return {}
    shares = answer.probabilities.T.reshape(-1, *empty.shape) * ~empty
    return dict(zip(answer.classes, shares.astype(np.float32), strict=True))


def _anatomy(meta: Mapping[str, Any]) -> tuple[Image | None, list[str]]:
    """An image that does not fit is an error if the user named it, and else left out."""
    path, affine, grid = meta["anatomy"], meta["affine"], meta["grid"]
    if not isinstance(path, Path):  # an export's image is read already
        unplaced = ["The scan states no position, so left and right are unknown."]
        return path, unplaced if affine is None else []
    try:
        image = anatomy_under(affine, grid, path)
    except InputError as error:
        if meta["anatomy_given"]:
            raise
        return None, [f"The anatomy was left out. {str(error).replace(str(path), path.name)}"]
    return image, []
