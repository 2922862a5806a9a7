"""``claret fuse`` on a cohort: a consensus per case, and the raters across the cases."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from claret import InputError
from claret.cli import Output, Summary
from claret.io import write_table, written_suffixes
from claret.runtime import parallel_map, parallel_stream
from claret_fusion.cohorts.cohort import (
    CaseAgreement,
    against_consensus,
    cohort_weights,
    mean_with_interval,
    summarized,
)
from claret_fusion.cohorts.files import Cohort
from claret_fusion.fuser import Fuser, fuse
from claret_fusion.io import MaskGrid, read_panel
from claret_fusion.methods.auto import Auto
from claret_fusion.panel import Panel

Rows = list[dict[str, Any]]
_RATER_LINE = "  {rater}: {cases} cases, Dice with the consensus {dice:.3f}, bias {bias:+.2f}"
_FEWEST_CASES = 3
"""From so many cases on, the raters' weights come from the cohort and not from each case."""


@attrs.frozen
class CohortRun:
    """Each case is read twice, so that only a few are in memory at a time."""

    cohort: Cohort
    fuser: Fuser
    reading: Mapping[str, Any]
    """Further arguments of `read_panel`."""

    def run(self, out: Output) -> Summary:
        if len({_file_name(case).casefold() for case in self.cohort}) < len(self.cohort):
            raise InputError("Two cases' names differ only in letter case or punctuation")
        names = {case: case for case in self.cohort}
        agreements = parallel_map(_compare, names, self, "Comparing the raters")
        learns = isinstance(self.fuser, Auto) and len(names) >= _FEWEST_CASES
        weights = cohort_weights(list(agreements.values())) if learns else {}
        with out.staged() as folder:
            (folder / "consensus").mkdir(parents=True)
            scores, masks = {}, folder / "consensus"
            for case, (grid, labels, found) in parallel_stream(
                _fuse, names, (self, weights), "Fusing"
            ):
                first = next(iter(self.cohort[case].values()))
                grid.write(labels, masks / f"{_file_name(case)}{_ending(first, grid)}", labels=True)
                scores[case] = found
            tables = _tables(agreements, scores, weights)
            for name, rows in tables.items():
                write_table(rows, folder / f"{name}.csv")
            if out.report:
                from claret_fusion.cohorts.report import cohort_page

                cohort_page(self.fuser.registered_name(), **tables).write(folder / "report.html")
        dice = mean_with_interval([row["dice_between_raters"] for row in tables["cases"]])[0]
        lines = [
            f"{len(names)} cases; mean Dice between the raters: {dice:.3f}",
            *(_RATER_LINE.format(**row) for row in tables["raters"][:20]),
            f"Wrote {out.path}",
        ]
        return Summary({**tables, "dice_between_raters": dice, "output": out.path}, lines)

    def read(self, case: str) -> tuple[Panel, MaskGrid]:
        panel, grid = read_panel(list(self.cohort[case].values()), **self.reading)
        return attrs.evolve(panel, raters=tuple(self.cohort[case])), grid


def _compare(case: str, run: CohortRun, rng: Generator) -> CaseAgreement:
    return CaseAgreement.of(run.read(case)[0])


def _fuse(
    case: str, shared: tuple[CohortRun, Mapping[str, float]], rng: Generator
) -> tuple[Any, ...]:
    run, weights = shared
    panel, grid = run.read(case)
    if weights and isinstance(run.fuser, Auto):
        own = np.array([weights[rater] for rater in panel.raters])
        fusion = run.fuser.fuse_weighted(panel, own / own.sum())
    else:
        fusion = fuse(panel, run.fuser)
    return grid, fusion.labels, against_consensus(panel, fusion)


def _file_name(case: str) -> str:
    return re.sub(r"[^\w+-]", "_", case)


def _ending(mask: Path, grid: MaskGrid) -> str:
    """That of the masks, if it can be written."""
    own = (ending for ending in written_suffixes() if mask.name.lower().endswith(ending))
    return next(own, ".tif" if grid.image.affine is None else ".nii.gz")


def _tables(
    agreements: Mapping[str, CaseAgreement],
    scores: Mapping[str, Mapping[str, Mapping[str, float]]],
    weights: Mapping[str, float],
) -> dict[str, Rows]:
    by_rater, by_pair = defaultdict(list), defaultdict(list)
    for case, agreement in agreements.items():
        for rater, figures in scores[case].items():
            by_rater[rater].append(figures)
        for pair, dice in agreement.dice.items():
            by_pair[pair].append(dice)
    raters = []
    for rater, cases in sorted(by_rater.items()):
        raters.append({"rater": rater, "cases": len(cases), "weight": weights.get(rater, np.nan)})
        for name in ("dice", "sensitivity", "bias"):
            raters[-1] |= summarized(name, [case[name] for case in cases])
    return {
        "raters": raters,
        "pairs": [
            {"a": a, "b": b, "cases": len(each)} | summarized("dice", each)
            for (a, b), each in sorted(by_pair.items())
        ],
        "cases": [
            {
                "case": case,
                "raters": len(each.raters),
                "dice_between_raters": mean_with_interval(list(each.dice.values()))[0],
                "least_dice": min(each.dice.values(), default=np.nan),
            }
            for case, each in agreements.items()
        ],
    }
