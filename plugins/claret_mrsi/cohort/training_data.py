"""What a study keeps of its cohort, and how new scans are checked against that."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from claret import Array, Block, InputError
from claret.io import fold_case
from claret_mrsi.cohort.familiarity import FEWEST_SPECTRA, Familiarity
from claret_mrsi.scan import Protocol, Scan

if TYPE_CHECKING:
    from claret import Study


@attrs.frozen(eq=False)
class TrainingData:
    """It holds no path, no spectrum and nothing personal from a header."""

    protocols: tuple[Protocol, ...]
    patients: tuple[str, ...]
    fingerprints: tuple[str, ...]
    voxels: int
    familiarity: Familiarity | None

    @classmethod
    def of(cls, blocks: Sequence[Block], mixed_protocols: bool) -> "TrainingData":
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
                    raise InputError(
                        f"{block.name}: {_in_words(protocol, usual, model)}. A classifier could "
                        "learn this difference instead of the tissue's. Leave the scan out"
                        + ", or give --mixed-protocols"
                        * (protocol.nucleus == usual.nucleus)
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
        return cls(tuple(protocols), patients, tuple(owners), voxels, _familiarity(blocks))

    def mismatch(self, protocol: Protocol) -> str | None:
        """How a protocol differs from the training data's, with both values; None if it fits."""
        nearest = min(self.protocols, key=lambda known: len(protocol.differences(known)))
        return _in_words(protocol, nearest, "the training data") or None

    def includes(self, patient: str | None, fingerprint: str | None = None) -> bool:
        """Whether the patient's name or the scan's signal occurred in training."""
        return fingerprint in self.fingerprints or fold_case(patient or "") in self.patients

    def unfamiliar(self, features: Array) -> Array:
        """Which rows, after the suite's shared preprocessors, are unlike all training spectra."""
        if self.familiarity is None or features.shape[1] != len(self.familiarity.subspaces[0].mean):
            return np.zeros(len(features), bool)
        return self.familiarity.strangeness(_real(features)) > 1


def was_in_training(study: "Study", scan: Scan | None = None, patient: str | None = None) -> bool:
    """Whether a study was trained on this scan, under any name, or on this patient."""
    memory: TrainingData = study.usable_reader().memory
    return memory.includes(patient, None if scan is None else scan.fingerprint())


def _in_words(protocol: Protocol, known: Protocol, where: str) -> str:
    found = protocol.differences(known)
    return "; ".join(f"the {what} is {new}, but {old} in {where}" for what, new, old in found)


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
