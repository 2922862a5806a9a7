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
from claret_angiography.angiogram import Angiogram, clean
from claret_angiography.en_face.analysis import EnFace, analyze_en_face
from claret_angiography.en_face.measures import length_fraction_map
from claret_angiography.io import open_en_face, open_volume, read_labels, read_regions
from claret_angiography.masking.levels import level_centers, nearest_level
from claret_angiography.masking.masker import Masker
from claret_angiography.masking.paper import PaperMasker
from claret_angiography.masking.training import Training, score, train
from claret_angiography.slabs import depth_slab, find_surface
from claret_angiography.volume import Volume

_MOST_SHOWN = 12


@attrs.frozen
class AngioJob:
    """The fields are the command's options: here, those for every kind of input."""

    source: Path
    method: Literal["default", "paper"] = "default"
    spacing: tuple[float, float] | None = None
    dataset: str | None = None
    axes: str | None = None
    regions: Path | None = None
    eye: Literal["left", "right"] | None = None

    def region_rows(self, name: str, view: EnFace) -> list[dict[str, Any]]:
        """For the user's regions, or else the sectors of a macula."""
        if self.regions:
            regions = read_regions(self.regions, view.large.shape)
        elif self.eye and not view.measures.spacing_um:
            raise InputError(f"{name}: sectors need the pixel size. Give --pixel-size")
        else:
            regions = view.sectors(self.eye) if view.avascular_zone or self.eye else {}
        return [{"image": name, **row} for row in view.region_records(regions)]


@attrs.frozen
class VolumeJob(AngioJob):
    """For a volume of repeated B-frames."""

    slab: tuple[tuple[int, int], ...] = ()
    slab_from: Literal["surface", "top"] = "surface"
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
        model_file = out.beside(self.save_model).path if self.save_model else None
        layout = self.axes, self.dataset, self.structure, self.repeats, self.spectra
        volume = open_volume(self.source, *layout)
        training = self._training(volume)
        with naming(self.source):
            result = clean(volume, training.masker)
        view = self._view(result)
        surface = find_surface(volume) if self.slab and self.slab_from == "surface" else None
        slabs = {
            f"slab_{a}_{b}": self._view(depth_slab(result, a, b, surface)) for a, b in self.slab
        }
        levels = nearest_level(result.peaks, level_centers(result.peaks)) + 1
        frames = {"position": range(len(levels)), "noise": result.peaks, "noise_level": levels}
        views = {self.source.name: view} | {f"{self.source.name}, {k}": v for k, v in slabs.items()}
        rows = [{"image": name, **each.record()} for name, each in views.items()]
        regions = [row for name, each in views.items() for row in self.region_rows(name, each)]
        tables = {
            "metrics": rows,
            "regions": regions,
            "frames": frames,
            "validation": training.table,
        }

        def volumes(folder: Path) -> None:
            write_image(Image(result.mask.view(np.uint8)), folder / "mask.tif")
            if self.masked_volume:
                write_image(Image(result.masked_flow()), folder / "masked_flow.tif")

        def the_rest(folder: Path) -> None:
            _write_images(view, folder, "")
            for name, slab in slabs.items():
                _write_images(slab, folder, f"{name}_")
            for name in filter(tables.get, tables):
                write_table(tables[name], folder / f"{name}.csv")
            if out.report:
                from claret_angiography.report import volume_page

                page = volume_page(views, regions, volume, result, training)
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
        if self.save_model:
            lines.append(f"Wrote the model {self.save_model}")
        return _summary(rows, out, lines, validation=training.table)

    def _view(self, result: Angiogram) -> EnFace:
        return EnFace.of(result.unmasked, result.projection, result.vessels(), self.spacing)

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
class EnFaceJob(AngioJob):
    """For an en face image, or a folder of them."""

    stripes: Literal["rows", "columns", "none"] = "rows"
    threshold: str = "default"
    radius: int = 15

    def run(self, out: Output) -> Summary:
        """Clean, measure and write each image. One that cannot be read stops no other."""
        files, rows, regions, notes, skipped = self._files(), [], [], [], []
        pictured: dict[str, EnFace] = {}
        with out.staged() as folder:
            folder.mkdir()
            for prefix, view in parallel_stream(_analyze, files, self, "Measuring"):
                if isinstance(view, str):
                    skipped.append(view)
                    continue
                _write_images(view, folder, prefix)
                rows.append({"image": (name := files[prefix].name), **view.record()})
                regions += self.region_rows(name, view)
                notes += [f"{name}: {note}" for note in view.notes]
                if len(pictured) < _MOST_SHOWN:
                    pictured[name] = view
            if not rows:
                raise InputError(skipped[0])
            notes += [f"Left out {message}" for message in skipped]
            write_table(rows, folder / "metrics.csv")
            if regions:
                write_table(regions, folder / "regions.csv")
            if out.report:
                from claret_angiography.report import en_face_page

                page = en_face_page(rows, regions, pictured, self.stripes, notes)
                page.write(folder / "report.html")
        return _summary(rows, out, notes, regions=regions, notes=notes, skipped=skipped)

    def _files(self) -> dict[str, Path]:
        """By the prefix of their outputs."""
        if (files := list_images(self.source)) == [self.source]:
            return {"": self.source}
        stems = Counter(file.stem.lower() for file in files)
        return {
            f"{file.stem if stems[file.stem.lower()] == 1 else file.name}_": file for file in files
        }


def _analyze(file: Path, job: EnFaceJob, rng: Generator) -> EnFace | str:
    """The analysis, or why there is none."""
    try:
        image = open_en_face(file, job.dataset, job.axes).with_spacing(job.spacing)
    except InputError as error:
        return str(error)
    spacing = (image.sizes("y")[0], image.sizes("x")[0]) if image.unit else None
    return analyze_en_face(
        image.values, spacing, job.method, job.stripes, job.threshold, job.radius
    )


def _write_images(view: EnFace, folder: Path, prefix: str) -> None:
    images = {
        "projection": view.after.astype(np.float32),
        "vessels": view.measures.vessels,
        "large_vessels": view.large,
        "skeleton": view.measures.skeleton.image,
        "length_fraction": length_fraction_map(view.measures.skeleton.image),
    }
    if view.avascular_zone:
        images["faz"] = view.avascular_zone.mask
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
    lines = [line.format(**row) + _zone_in_words(row) for row in rows[:_MOST_SHOWN]]
    if len(rows) > _MOST_SHOWN:
        lines.append(f"… and {len(rows) - _MOST_SHOWN} more images")
    lines += [*more, f"Wrote {out.path}. {DISCLAIMER}"]
    return Summary({"metrics": rows, **data, "output": out.path}, lines)


def _zone_in_words(row: dict[str, Any]) -> str:
    if np.isnan(row["faz_circularity"]):
        return ""
    size = (
        f"{row['faz_area_mm2']:.3f} mm²"
        if "faz_area_mm2" in row
        else f"{row['faz_area_px']:,.0f} px"
    )
    return f", foveal avascular zone {size}"
