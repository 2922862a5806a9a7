"""What a study keeps of its cohort, and how new scans are checked against that."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from claret import Array, Block, InputError
from claret.io import fold_case
from claret_mrsi.cohort.echo_signature import TOLERANCE, multiplet_ratio
from claret_mrsi.cohort.familiarity import FEWEST_SPECTRA, Familiarity
from claret_mrsi.cohort.roles import is_tumor
from claret_mrsi.scan import Protocol, Scan

if TYPE_CHECKING:
    from claret import Study


@attrs.frozen(eq=False)
class TrainingData:
    """What a study keeps of its cohort: no path, no spectrum and nothing personal from a header.

    Attributes:
        protocols: The scans' protocols, the most common first.
        patients: The patients' names, in lower case.
        fingerprints: Each scan's `Scan.fingerprint`.
        voxels: How many were labeled.
        familiarity: The model of the training spectra, if there were enough.
        roles: Whether each class, in lower case, is tumor.
        multiplet_ratios: The least and the largest among the scans, as a sign of the echo time.
    """

    protocols: tuple[Protocol, ...]
    patients: tuple[str, ...]
    fingerprints: tuple[str, ...]
    voxels: int
    familiarity: Familiarity | None
    roles: dict[str, bool] = attrs.field(factory=dict)
    multiplet_ratios: tuple[float, float] | None = None

    @classmethod
    def of(
        cls, blocks: Sequence[Block], mixed_protocols: bool, roles: dict[str, bool]
    ) -> "TrainingData":
        """Refuses scans that are not comparable, and one scan under two patients' names."""
        blocks = [block for block in blocks if len(block.values)]
        counts = Counter(block.meta["protocol"] for block in blocks)
        stated = [protocol for protocol in counts if protocol.echo_time_ms is not None]
        usual = max(
            stated or counts, key=lambda p: sum(not q.differences(p) for q in counts.elements())
        )
        model = next(block.name for block in blocks if block.meta["protocol"] == usual)
        protocols, owners = [usual], dict[str, Block]()
        for block in blocks:
            protocol = block.meta["protocol"]
            if all(protocol.differences(known) for known in protocols):
                if not mixed_protocols or protocol.nucleus != usual.nucleus:
                    advice = (
                        ", or give --mixed-protocols" if protocol.nucleus == usual.nucleus else ""
                    )
                    raise InputError(
                        f"{block.name}: {_in_words(protocol, usual, model)}. A classifier could "
                        f"learn this difference instead of the tissue's. Leave the scan out{advice}"
                    )
                protocols.append(protocol)
            first = owners.setdefault(block.meta["fingerprint"], block)
            if fold_case(first.meta["patient"]) != fold_case(block.meta["patient"]):
                raise InputError(
                    f"{first.name} and {block.name} hold the same signals, but belong to "
                    "different patients. Remove the copy"
                )
        patients = tuple(sorted({fold_case(block.meta["patient"]) for block in blocks}))
        voxels = sum(len(block.values) for block in blocks)
        ratios = [ratio for block in blocks if (ratio := _multiplet_ratio(block, block.values))]
        span = (min(ratios), max(ratios)) if ratios else None
        return cls(
            tuple(protocols), patients, tuple(owners), voxels, _familiarity(blocks), roles, span
        )

    def without_patients(self) -> "TrainingData":
        """A copy with no value of one patient. A scanner's exact frequency would tell the day."""
        protocols = (
            attrs.evolve(p, frequency_mhz=round(p.frequency_mhz, 1)) for p in self.protocols
        )
        span = self.multiplet_ratios
        return attrs.evolve(
            self,
            protocols=tuple(protocols),
            patients=(),
            fingerprints=(),
            multiplet_ratios=span and (round(span[0], 2), round(span[1], 2)),
        )

    def role(self, name: str) -> bool | None:
        """Whether a class is tumor; None if neither the training nor its name says so."""
        return self.roles.get(fold_case(name), is_tumor(name))

    def echo_mismatch(self, block: Block, rows: Array) -> str | None:
        """Whether these rows of a scan look like another echo time, where no header can tell."""
        stated = (
            each.echo_time_ms is not None for each in (*self.protocols, block.meta["protocol"])
        )
        if all(stated) or self.multiplet_ratios is None or not rows.any():
            return None
        ratio, (low, high) = _multiplet_ratio(block, block.values[rows]), self.multiplet_ratios
        if ratio is None or low / TOLERANCE <= ratio <= high * TOLERANCE:
            return None
        return (
            f"its spectra look like those of a {'longer' if ratio < low else 'shorter'} echo time "
            f"than the training data's (their multiplets are {ratio:.0%} as high as their "
            f"singlets, against {low:.0%} to {high:.0%})"
        )

    def mismatch(self, protocol: Protocol) -> str | None:
        """How a protocol differs from the training data's, with both values; None if it fits."""
        nearest = min(self.protocols, key=lambda known: len(protocol.differences(known)))
        return _in_words(protocol, nearest, "the training data") or None

    def includes(self, patient: str | None, fingerprint: str | None = None) -> bool:
        """Whether the patient's name or the scan's signal occurred in training."""
        return fingerprint in self.fingerprints or fold_case(patient or "") in self.patients

    def unfamiliar(self, features: Array) -> Array:
        """Which rows of one scan, after the shared preprocessors, are unlike the training's."""
        if (
            not len(features)
            or self.familiarity is None
            or features.shape[1] != len(self.familiarity.subspaces[0].mean)
        ):
            return np.zeros(len(features), bool)
        return self.familiarity.strangeness(_real(features)) > 1


def was_in_training(study: "Study", scan: Scan | None = None, patient: str | None = None) -> bool:
    """Whether a study was trained on this scan, under any name, or on this patient.

    Args:
        study: One that was trained on a cohort.
        scan: Compared by its signals.
        patient: Compared by name, whatever the letter case.
    """
    memory: TrainingData = study.usable_reader().memory
    return memory.includes(patient, None if scan is None else scan.fingerprint())


def _in_words(protocol: Protocol, known: Protocol, where: str) -> str:
    found = protocol.differences(known)
    return "; ".join(f"the {what} is {new}, but {old} in {where}" for what, new, old in found)


def _multiplet_ratio(block: Block, values: Array) -> float | None:
    return multiplet_ratio(_real(values), block.axis) if block.axis_unit == "ppm" else None


def _real(values: Array) -> Array:
    return np.asarray(np.abs(values) if np.iscomplexobj(values) else values, float)


def _familiarity(blocks: Sequence[Block]) -> Familiarity | None:
    if len({block.values.shape[1] for block in blocks}) > 1:
        return None
    features = _real(np.concatenate([block.values for block in blocks]))
    kinds = np.concatenate([block.labels["quality"] for block in blocks])
    patients = np.repeat([b.meta["patient"] for b in blocks], [len(b.values) for b in blocks])
    live = features.any(axis=1) & np.isfinite(features).all(axis=1)
    if live.sum() < FEWEST_SPECTRA:
        return None
    return Familiarity.of(features[live], kinds[live], patients[live])
