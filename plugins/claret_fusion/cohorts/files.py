"""Which mask is whose, in a folder or a table of many cases."""

import re
from pathlib import Path
from typing import Literal

import numpy as np

from claret import InputError
from claret.io import TABLE_SUFFIXES, image_stem, list_images, read_table
from claret_fusion.cohorts.cohort import label_dice
from claret_fusion.io import read_panel

Cohort = dict[str, dict[str, Path]]
"""The masks by case and rater."""
_MASK = ("mask", "file", "path")


def is_cohort(path: Path) -> bool:
    """Whether a path is a folder of several images, or a table that lists masks."""
    if path.name.lower().endswith(TABLE_SUFFIXES):
        table = read_table(path)
        return bool(table.find("case") and any(map(table.find, _MASK)))
    return path.is_dir() and list_images(path, recursive=True) != [path]


def list_cohort(path: Path | str, subfolders: Literal["cases", "raters"] | None = None) -> Cohort:
    """Find the masks of many cases.

    Args:
        path: A table with the columns case, rater and mask; or a folder of ``CASE/RATER.nii.gz``
            or of ``CASE_RATER.nii.gz``, in any image format.
        subfolders: What the subfolders, or the names' first parts, stand for. By default the
            cases, unless the masks agree better the other way around.

    Returns:
        The masks by case and rater.
    """
    path = Path(path)
    if not path.is_dir():
        table = read_table(path)
        columns = table.require("case"), table.require("rater", "worker"), table.require(*_MASK)
        cases, raters, masks = (table.names(column, required=True).tolist() for column in columns)
        return _grouped(path, [*zip(cases, raters, (path.parent / m for m in masks), strict=True)])
    named = [(*_two_names(file, path), file) for file in list_images(path, recursive=True)]
    by_case, by_rater = _grouped(path, named), _grouped(path, [(b, a, f) for a, b, f in named])
    if subfolders is None and _agreement(by_rater) > _agreement(by_case):
        raise InputError(
            f"{path}: the masks of {next(iter(by_case))} agree less with each other than with "
            "those of the same name elsewhere. Give --subfolders raters, or --subfolders cases"
        )
    return by_rater if subfolders == "raters" else by_case


def _two_names(file: Path, folder: Path) -> tuple[str, str]:
    stem = image_stem(file)
    if file.parent != folder:
        own = re.sub(rf"^{re.escape(file.parent.name)}[_. -]", "", stem)
        return "_".join(file.parent.relative_to(folder).parts), own
    first, _, second = stem.rpartition("_")
    if not first:
        raise InputError(
            f"{file}: in a cohort, masks are CASE/RATER or CASE_RATER. "
            f"For one case, name its masks: {folder}/*"
        )
    return first, second


def _grouped(source: Path, named: list[tuple[str, str, Path]]) -> Cohort:
    cohort: Cohort = {}
    for case, rater, file in named:
        if cohort.setdefault(case, {}).setdefault(rater, file) != file:
            raise InputError(
                f"{source}: {cohort[case][rater]} and {file} both are {case} by {rater}"
            )
    return cohort


def _agreement(cohort: Cohort) -> float:
    """The mean Dice of two masks in each of the first few cases; 0 where their grids differ."""
    found = []
    for masks in [each for each in cohort.values() if len(each) > 1][:5]:
        try:
            found.append(np.nan_to_num(label_dice(*read_panel([*masks.values()][:2])[0].codes)))
        except InputError:
            found.append(0.0)
    return float(np.mean(found or 0))
