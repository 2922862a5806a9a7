"""One run's findings, in the forms that the summary and the report show."""

import math
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from claret import Array
from claret.runtime import parallel_runs
from claret_fusion.fusion import Fusion
from claret_fusion.panel import Panel
from claret_fusion.rater_performance import Assessment, assess_raters
from claret_fusion.scoring import score
from claret_fusion.votes import Votes

MEASURES = ("sensitivity", "specificity", "bias")


@attrs.frozen(eq=False)
class Findings:
    method: str
    fusion: Fusion
    ratings: Panel | Votes | None
    """None if a saved model segmented the images."""
    reference: Array | None
    spacing: tuple[float, ...]
    raters: list[Assessment]
    scores: dict[str, dict[str, float]]
    """Against the reference, by label; "all" is every label against the background."""
    palette: Array | None = None
    """The color of each label, if the masks are in color."""

    @classmethod
    def of(
        cls,
        method: str,
        fusion: Fusion,
        ratings: Panel | Votes | None,
        reference: Array | None,
        spacing: tuple[float, ...] = (),
        palette: Array | None = None,
    ) -> "Findings":
        raters, scores = assess_raters(ratings, fusion) if ratings else [], {}
        if reference is not None:
            table, several = isinstance(ratings, Votes), len(fusion.classes) > 2
            labels = fusion.classes[len(fusion.classes) == 2 :] if table else fusion.classes[1:]
            asked = {} if table else {"all": None}
            asked |= {str(label): label for label in labels} if table or several else {}
            scores = {key: score(fusion, reference, spacing, each) for key, each in asked.items()}
        return cls(method, fusion, ratings, reference, spacing, raters, scores, palette)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many voxels or items each label has in the consensus."""
        fusion = self.fusion
        winners = fusion.table.argmax(axis=1).astype(np.uint8)
        index = fusion.index.ravel()

        def count(run: slice) -> Array:
            return np.bincount(winners[index[run]], minlength=len(fusion.classes))

        counts = np.sum(parallel_runs(count, len(index), 2**20), axis=0)
        counts[winners[0]] += math.prod(fusion.shape) - fusion.index.size
        return dict(zip(map(str, fusion.classes), counts.tolist(), strict=True))

    def rater_rows(self) -> list[dict[str, Any]]:
        rows = []
        for each in self.raters:
            row: dict[str, Any] = {"rater": each.rater, "label": each.label}
            for name in MEASURES:
                value, low, high = attrs.astuple(getattr(each, name))
                row |= {name: value, f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
        return rows

    def headline_scores(self) -> dict[str, float]:
        """For a table of many classes: the mean over the classes, and the CCR of all together."""
        if self.reference is None or not isinstance(self.ratings, Votes):
            return self.scores.get("all", {})
        rows = list(self.scores.values())
        defined = {key: [row[key] for row in rows if not math.isnan(row[key])] for key in rows[0]}
        means = {key: sum(each) / len(each) if each else math.nan for key, each in defined.items()}
        right = (self.fusion.labels == self.reference)[self.reference != ""]
        return means | {"ccr": float(right.mean())}

    def data(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "sizes": self.sizes,
            "raters": self.rater_rows(),
            "evidence_bound": self.fusion.evidence_bound,
            "details": self.fusion.details,
            "reference": self.headline_scores() or None,
            "reference_by_label": self.scores or None,
        }

    def lines(self) -> list[str]:
        unit = "items" if isinstance(self.ratings, Votes) else "voxels"
        source = f", from {len(self.ratings.raters)} rater(s)" if self.ratings else ""
        sizes = "; ".join(f"{label}: {size:,}" for label, size in self.sizes.items())
        lines = [f"Method: {self.method}{source}", f"Consensus, {unit} by label: {sizes}"]
        if self.palette is not None:
            colors = (
                f"{n}: #{bytes(self.palette[n].tolist()).hex()}" for n in self.fusion.classes[1:]
            )
            lines.append(f"The labels' colors: {', '.join(colors)}")
        if isinstance(self.ratings, Panel) and self.ratings.codes.shape[0] == 1:
            lines.append("One rater is no panel. If the file holds several 2D masks, add --stack")
        if 0 < len(self.raters) <= 20:
            lines += [
                f"  {each.rater}, label {each.label}: "
                + ", ".join(f"{name} {getattr(each, name).value:.3f}" for name in MEASURES).replace(
                    "nan", "–"
                )
                for each in self.raters
            ]
        if scores := self.headline_scores():
            lines.append(
                "Against the reference: " + ", ".join(f"{k} {v:.3f}" for k, v in scores.items())
            )
        return lines
