"""What the command does with a volume, and with en face images."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np
from numpy.random import Generator

from claret import InputError
from claret.cli import Output, Summary
from claret.errors import DISCLAIMER, naming
from claret.io import Image, list_images, load, save, write_image, write_table
from claret.runtime import parallel_each, parallel_stream
from claret_angiography.angiogram import clean
from claret_angiography.en_face.analysis import EnFace, analyze_en_face
from claret_angiography.en_face.measures import length_fraction_map, measure
from claret_angiography.io import open_en_face, open_volume, read_labels
from claret_angiography.masking.levels import level_centers, nearest_level
from claret_angiography.masking.masker import Masker
from claret_angiography.masking.paper import PaperMasker
from claret_angiography.masking.training import Training, score, train
from claret_angiography.volume import Volume

_MOST_SHOWN = 12


@attrs.frozen
class VolumeJob:
    """The fields are the command's options."""

    source: Path
    method: Literal["default", "paper"] = "default"
    spacing: tuple[float, float] | None = None
    dataset: str | None = None
    axes: str | None = None
    repeats: int | None = None
    structure: Path | None = None
    spectra: bool = False
    labels: Path | None = None
    classifier: str | None = None
    model: Path | None = None
    save_model: Path | None = None
    masked_volume: bool = False

    def run(self, out: Output) -> Summary:
        """Mask, project, measure and write."""
        if (self.classifier or self.save_model) and (self.model or not self.labels):
            raise InputError("--classifier and --save-model need --labels, and no --model")
        model_file = out.beside(self.save_model).path if self.save_model else None
        layout = self.axes, self.dataset, self.structure, self.repeats, self.spectra
        volume = open_volume(self.source, *layout)
        training = self._training(volume)
        with naming(self.source):
            result = clean(volume, training.masker)
        view = EnFace(result.unmasked, result.projection, measure(result.vessels(), self.spacing))
        levels = nearest_level(result.peaks, level_centers(result.peaks)) + 1
        frames = {"position": range(len(levels)), "noise": result.peaks, "noise_level": levels}
        rows = [{"image": self.source.name, **view.measures.record()}]
        tables = {"metrics": rows, "frames": frames, "validation": training.table}

        def volumes(folder: Path) -> None:
            write_image(Image(result.mask.view(np.uint8)), folder / "mask.tif")
            if self.masked_volume:
                write_image(Image(result.masked_flow()), folder / "masked_flow.tif")

        def the_rest(folder: Path) -> None:
            _write_images(view, folder, "")
            for name in filter(tables.get, tables):
                write_table(tables[name], folder / f"{name}.csv")
            if out.report:
                from claret_angiography.report import volume_page

                page = volume_page(self.source.name, view, volume, result, training)
                page.write(folder / "report.html")

        with out.staged() as folder:
            folder.mkdir()
            parallel_each(lambda write: write(folder), [volumes, the_rest])
            if model_file:
                save(training.masker, model_file)
        line = (
            "Noise level {noise_level}, held out: sensitivity {sensitivity:.1%}, "
            "specificity {specificity:.1%}, PPV {ppv:.1%}, NPV {npv:.1%}"
        )
        lines = [line.format(**row) for row in training.table]
        if self.labels and not lines:
            lines = ["No frame could be held out: label two or more to get the mask's accuracy."]
        lines += [f"Wrote the model {self.save_model}"] * bool(self.save_model)
        return _summary(rows, out, lines, validation=training.table)

    def _training(self, volume: Volume) -> Training:
        labels = read_labels(self.labels, volume.shape) if self.labels else {}
        if self.model:
            masker = load(self.model, object)
            if not isinstance(
                masker, PaperMasker if self.method == "paper" else Masker | PaperMasker
            ):
                raise InputError(f"{self.model}: this is no model of angio's {self.method} method")
            with naming(self.source):
                return score(volume, labels, masker)
        if labels:
            with naming(f"{self.source} with {self.labels}"):
                return train(volume, labels, self.classifier, self.method)
        if self.method == "paper":
            raise InputError(f"{self.source}: the paper's method needs --labels or --model")
        return Training(Masker(), [])


@attrs.frozen
class EnFaceJob:
    """The fields are the command's options."""

    source: Path
    method: Literal["default", "paper"] = "default"
    spacing: tuple[float, float] | None = None
    dataset: str | None = None
    stripes: Literal["rows", "columns", "none"] = "rows"

    def run(self, out: Output) -> Summary:
        """Clean, measure and write each image."""
        files, rows = self._files(), []
        pictured: dict[str, EnFace] = {}
        with out.staged() as folder:
            folder.mkdir()
            for prefix, view in parallel_stream(_analyze, files, self, "Measuring"):
                _write_images(view, folder, prefix)
                rows.append({"image": files[prefix].name, **view.measures.record()})
                if len(pictured) < _MOST_SHOWN:
                    pictured[files[prefix].name] = view
            write_table(rows, folder / "metrics.csv")
            if out.report:
                from claret_angiography.report import en_face_page

                en_face_page(rows, pictured, self.stripes).write(folder / "report.html")
        return _summary(rows, out, [])

    def _files(self) -> dict[str, Path]:
        """By the prefix of their outputs."""
        if (files := list_images(self.source)) == [self.source]:
            return {"": self.source}
        stems = Counter(file.stem.lower() for file in files)
        return {
            f"{file.stem if stems[file.stem.lower()] == 1 else file.name}_": file for file in files
        }


def _analyze(file: Path, job: EnFaceJob, rng: Generator) -> EnFace:
    image = open_en_face(file, job.dataset).with_spacing(job.spacing)
    return analyze_en_face(
        image.values,
        (image.spacing["y"], image.spacing["x"]) if image.unit else None,
        job.method,
        job.stripes,
    )


def _write_images(view: EnFace, folder: Path, prefix: str) -> None:
    images = {
        "projection": view.after.astype(np.float32),
        "vessels": view.measures.vessels,
        "skeleton": view.measures.skeleton.image,
        "length_fraction": length_fraction_map(view.measures.skeleton.image),
    }
    for name, image in images.items():
        write_image(
            Image(image, axes="yx").with_spacing(view.measures.spacing_um),
            folder / f"{prefix}{name}.tif",
        )


def _summary(rows: list[dict[str, Any]], out: Output, more: list[str], **data: Any) -> Summary:
    line = (
        "{image}: area density {area_density:.1%}, length fraction {length_fraction:.2%}, "
        "{branch_points:,} branch points"
    )
    lines = [line.format(**row) for row in rows[:_MOST_SHOWN]]
    lines += [f"… and {len(rows) - _MOST_SHOWN} more images"] * (len(rows) > _MOST_SHOWN)
    lines += [*more, f"Wrote {out.path}. {DISCLAIMER}"]
    return Summary({"metrics": rows, **data, "output": out.path}, lines)
