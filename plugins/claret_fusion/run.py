"""One run of the command: check the outputs, read, fuse, and write everything or nothing."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from os.path import relpath
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError, io
from claret.cli import Output, Summary
from claret.io import TABLE_SUFFIXES
from claret.runtime import parallel_each
from claret_fusion.findings import Findings
from claret_fusion.fuser import Fuser, fuse
from claret_fusion.io import (
    read_images,
    read_panel,
    read_reference,
    read_truth,
    read_votes,
)
from claret_fusion.segmenter import Segmenter

Writers = dict[str, Callable[[Path], None]]

_MAP_OUTPUTS = ("probability", "class_probabilities", "disagreement")


@attrs.frozen
class FuseRun:
    """The fields are the command's options."""

    out: Output
    fuser: Fuser
    inputs: tuple[Path, ...]
    images: tuple[Path, ...]
    reference: Path | None
    probability: Path | None
    class_probabilities: Path | None
    disagreement: Path | None
    raters: Path | None
    save_model: Path | None
    model: Path | None
    stack: bool
    spacing: tuple[float, ...] | None
    axes: str | None
    dataset: str | None
    unrated: int | None
    skipped_slices: int | None

    def run(self) -> Summary:
        is_table = any(path.name.lower().endswith(TABLE_SUFFIXES) for path in self.inputs)
        outputs = self._outputs(is_table)
        findings, writers = self._table() if is_table else self._masks()
        writers["raters"] = lambda path: io.write_table(findings.rater_rows(), path)
        with ExitStack() as staging:
            paths = {name: staging.enter_context(each.staged()) for name, each in outputs.items()}
            parallel_each(lambda name: writers[name](paths[name]), list(paths))
        self._record_images()
        files = {name: output.path for name, output in outputs.items()}
        written = "Wrote " + ", ".join(map(str, files.values()))
        return Summary(findings.data() | {"files": files}, [*findings.lines(), written])

    def _record_images(self) -> None:
        """Say beside the consensus where its images lie, so that a viewer can show them."""
        file = self.out.path.resolve().with_name(f"{self.out.path.name}.sources.json")
        paths = [path.resolve() for path in self.images]
        near = [Path(relpath(p, file.parent) if p.drive == file.drive else p) for p in paths]
        if near:
            record = {"images": [path.as_posix() for path in near], "axes": self.axes}
            file.write_text(json.dumps(record, indent=1), "utf-8")
        else:
            file.unlink(missing_ok=True)

    def _outputs(self, is_table: bool) -> dict[str, Output]:
        paths = {name: getattr(self, name) for name in (*_MAP_OUTPUTS, "raters", "save_model")}
        if self.out.report:
            plain = (
                self.out.path.with_suffix("") if self.out.path.suffix == ".gz" else self.out.path
            )
            paths["report"] = plain.with_suffix(".html")
        endings: dict[str, tuple[str, ...]] = dict.fromkeys(
            _MAP_OUTPUTS, tuple(e for e in io.written_suffixes() if e != ".png")
        )
        endings["raters"] = TABLE_SUFFIXES
        endings["consensus"] = TABLE_SUFFIXES if is_table else io.written_suffixes()
        outputs = {"consensus": self.out} | {k: self.out.beside(v) for k, v in paths.items() if v}
        taken = [output.path.resolve() for output in outputs.values()]
        for name, output in outputs.items():
            if taken.count(output.path.resolve()) > 1:
                raise InputError(f"{output.path}: two outputs cannot have the same name")
            if name in endings:
                output.must_end_in(*endings[name])
        return outputs

    def _table(self) -> tuple[Findings, Writers]:
        if len(self.inputs) > 1:
            raise InputError("Give either masks or one table that holds all votes")
        votes = read_votes(self.inputs[0])
        truth = read_truth(self.reference, votes) if self.reference else None
        fusion = fuse(votes, self.fuser)
        findings = Findings.of(self.fuser.registered_name(), fusion, votes, truth)
        columns = {"item": votes.items, "label": fusion.labels}
        columns |= {f"p_{label}": fusion.probability(label) for label in fusion.classes}
        columns["disagreement"] = 1 - votes.shares().max(axis=1)
        return findings, {
            "consensus": partial(io.write_table, columns),
            "report": partial(_report, findings, [], False),
        }

    def _masks(self) -> tuple[Findings, Writers]:
        name, panel = self.fuser.registered_name(), None
        if self.model:
            segmenter = io.load(self.model, Segmenter)
            images, grid = read_images(self.images, self.spacing, self.axes)
        else:
            panel, grid = read_panel(
                self.inputs,
                self.images,
                self.spacing,
                self.unrated,
                self.skipped_slices,
                self.stack,
                self.axes,
                self.dataset,
            )
            images = list(panel.images)
        reference = (
            read_reference(self.reference, grid, self.unrated, self.dataset)
            if self.reference
            else None
        )
        fusion = fuse(panel, self.fuser) if panel else segmenter.segment(images, grid.spacing)
        findings = Findings.of(
            name if panel else "saved model", fusion, panel, reference, grid.spacing, grid.palette
        )

        def class_maps() -> Array:
            return np.stack([fusion.probability(label) for label in fusion.classes])

        writers: Writers = {
            "consensus": lambda path: grid.write(fusion.labels, path, labels=True),
            "probability": lambda path: grid.write(fusion.probability(), path),
            "class_probabilities": lambda path: grid.write(class_maps(), path),
            "save_model": partial(io.save, fusion.model),
            "report": partial(_report, findings, images, grid.axes[0] == "x"),
        }
        if panel:
            writers["disagreement"] = lambda path: grid.write(panel.disagreement(), path)
        return findings, writers


def _report(findings: Findings, images: list[Array], nifti: bool, path: Path) -> None:
    from claret_fusion.report import write_report

    write_report(findings, path, images, nifti)
