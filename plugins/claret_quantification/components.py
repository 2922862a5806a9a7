"""Quantification within a suite, where it can be compared with pattern recognition."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Block, Classifier, InputError, Preprocessor, Samples, parameter
from claret_quantification.peaks.model import self_contained

_REVISION = "Of the fit. A stored study keeps the one that it was trained with."


@attrs.frozen
class MetaboliteAmplitudes(Preprocessor):
    """Removes the water, fits a peak model, and gives a channel for each metabolite.

    Voxels that are empty or hold only noise get zeros.
    """

    model: str = parameter("brain", "brain, prostate, or the path of a peak model.")
    method: str = parameter("pooled", "As for claret quantify.")
    remove_water: bool = parameter(True, "Not needed after water-removal.")
    revision: int = parameter(2, _REVISION, minimum=1, maximum=2)

    state_version: ClassVar[int] = 3

    @classmethod
    def migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"revision": 1}

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        object.__setattr__(self, "model", self_contained(self.model))

    def transform(self, block: Block) -> Block:
        from claret_mrsi import Scan
        from claret_quantification.peaks.fit import fit_peaks
        from claret_quantification.result import Flag

        if block.axis_unit != "s" or "dwell_s" not in block.meta:
            raise InputError("metabolite-amplitudes needs a scan's time signals. Put it first")
        keys = ("dwell_s", "frequency_mhz", "nucleus", "echo_time_ms")
        rows, points = block.values.shape
        fids = block.values.reshape(*block.meta.get("grid", (rows, 1, 1)), points)
        scan = Scan(fids, **{key: block.meta[key] for key in keys if key in block.meta})
        found = fit_peaks(
            scan, self.model, self.method, remove_water=self.remove_water, revision=self.revision
        )
        unseen = np.isin(found.flags, [Flag.EMPTY, Flag.NOISE])[..., None]
        amplitudes = np.where(unseen, 0, found.amplitudes).reshape(rows, -1)
        return block.with_values(amplitudes, channels=found.names)

    def example(self, rng: Generator) -> Block:
        from claret_quantification.simulation import simulate_grid

        return simulate_grid(grid=(4, 4, 1), snr=20, points=256, seed=rng).scan.block()


@attrs.frozen
class RatioModel:
    """A linear discriminant of log ratios."""

    weights: Array
    offsets: Array


@attrs.frozen
class MetaboliteRatio(Classifier):
    """Learns the product of powers of metabolite ratios that tells the classes apart.

    Cho/NAA and Cho/Cit are such products. The scan's scale does not matter.
    """

    own_features: ClassVar[bool] = True
    model: str = parameter("brain", "brain, prostate, or the path of a peak model.")
    floor: float = parameter(0.03, "Added to each share of the sum, for absent peaks.", above=0)
    revision: int = parameter(2, _REVISION, minimum=1, maximum=2)

    state_version: ClassVar[int] = 2

    @classmethod
    def migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"revision": 1}

    def preprocessors(self) -> Sequence[Preprocessor]:
        """The first is the packaged suites' first step too, and so runs once for all."""
        from claret_mrsi import WaterRemoval

        amplitudes = MetaboliteAmplitudes(self.model, remove_water=False, revision=self.revision)
        return WaterRemoval(exact=False), amplitudes

    def fit(self, samples: Samples, rng: Generator) -> RatioModel:
        ratios = self._log_ratios(samples.features)
        members = np.eye(samples.n_classes)[samples.labels] * samples.weights[:, None]
        means = members.T @ ratios / members.sum(axis=0)[:, None]
        within = np.cov((ratios - means[samples.labels]).T, aweights=samples.weights, ddof=0)
        weights = np.linalg.solve(within + 1e-4 * np.eye(ratios.shape[1]), means.T)
        return RatioModel(weights, np.log(members.sum(axis=0)) - (means.T * weights).sum(0) / 2)

    def score(self, model: Any, features: Array) -> Array:
        scores = self._log_ratios(features) @ model.weights + model.offsets
        return np.asarray(scores - scores.mean(axis=1, keepdims=True))

    def _log_ratios(self, amplitudes: Array) -> Array:
        """Each amplitude over the geometric mean of all."""
        sizes = np.abs(amplitudes)
        logs = np.log(sizes / sizes.sum(axis=1, keepdims=True).clip(1e-300) + self.floor)
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))
