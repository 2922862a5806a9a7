"""A data source reads one kind of input as blocks, and writes predictions in its terms."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from claret.base.component import Component
from claret.base.data import Array, Block
from claret.errors import InputError, listed


@attrs.frozen(eq=False)
class Answer:
    """One task's result for every row of a block.

    Attributes:
        classifier: The name of the one that answered.
        classes: Their names, in the order of the class numbers.
        positive: The name of the positive class.
    """

    classifier: str
    classes: tuple[str, ...]
    positive: str
    probabilities: Array
    """(rows, classes)."""
    decisions: Array
    """Class numbers."""
    beats_guessing: bool = True
    """Whether the study showed that on held-out patients."""
    per_patient: bool = False
    """Whether the study judged patients, so that the answer should be one per patient too."""
    threshold: float | None = None
    """Of two classes, the probability above which the positive one is called."""
    instead_of: str | None = None
    """The study's best classifier, if that could not be saved and this one stands in."""

    def cautions(self) -> list[str]:
        """What to tell whoever reads the answer."""
        doubt = f"The study did not show that {self.classifier} tells {listed(self.classes)} apart."
        stand_in = (
            f"{self.instead_of} did best but could not be saved, so {self.classifier} predicts."
        )
        return ([] if self.beats_guessing else [doubt]) + ([stand_in] if self.instead_of else [])

    def columns(self) -> dict[str, Any]:
        """``label`` and one ``p_<class>`` per class."""
        shares = {f"p_{name}": self.probabilities[:, k] for k, name in enumerate(self.classes)}
        return {"label": [self.classes[k] for k in self.decisions], **shares}


@attrs.frozen(eq=False)
class BlockPrediction:
    """A new `block` after the suite's shared preprocessors, and the `answers` by task."""

    block: Block
    answers: Mapping[str, Answer]


class DataSource(Component):
    """Its parameters with a `command` are options of ``claret train`` or ``claret predict``."""

    kind = "source"
    unit: ClassVar[str] = "row"
    """What one row is called in reports."""
    default_suite: ClassVar[str] = "default"

    @classmethod
    @abstractmethod
    def accepts(cls, path: Path) -> bool:
        """Whether this looks like its kind of input, without reading much."""

    def replace(self, **values: Any) -> Self:
        """The commands offer the options of all sources, so the message names an option."""
        if foreign := [name for name in values if name not in self.parameters()]:
            option = foreign[0].rstrip("_").replace("_", "-")
            raise InputError(f"--{option} does not go with a {self.registered_name()}")
        return super().replace(**values)

    def parts(self, path: Path, labeled: bool) -> Mapping[str, Any]:
        """By name, one small handle per block. Blocks are read side by side."""
        return {path.name: path}

    @abstractmethod
    def read(self, part: Any, memory: Any = None) -> Block:
        """A block with labels and patients. A test set gets `memory`, to be checked against."""

    @abstractmethod
    def read_new(self, part: Any, memory: Any) -> Block:
        """A block to predict, checked against what `learn` kept."""

    @abstractmethod
    def learn(self, blocks: Sequence[Block]) -> Any:
        """What to keep of the training data: its labeled rows after the shared preprocessors."""

    @abstractmethod
    def write(
        self, predictions: Sequence[BlockPrediction], memory: Any, out: Path, report: bool
    ) -> Mapping[str, Any]:
        """Create the file or folder `out`, and return a summary of plain values."""

    def tabulate(self, prediction: BlockPrediction, task: str, memory: Any) -> Mapping[str, Any]:
        """One task's answer as the columns of `Study.predict`."""
        return prediction.answers[task].columns()

    def for_validation(self, **options: Any) -> Self:
        """This source as it reads a validation set, with the user's `options` for that set."""
        return self.replace(**options)

    def differences(self, blocks: Sequence[Block], memory: Any) -> Sequence[str]:
        """Sentences on a validation set, given its labeled rows after the shared preprocessors.

        Raise an `InputError` for a block that `memory` knows as training data.
        """
        return ()

    def unanswered(self, block: Block, memory: Any) -> Array:
        """Which of those rows a prediction would give no class. A validation counts them apart."""
        return np.zeros(len(block.values), bool)

    def shareable(self, memory: Any) -> Any:
        """`memory` for a copy to pass on: without patients' names or values of single rows.

        By default the fields ``patients`` and ``fingerprints`` of an attrs class are emptied.
        """
        fields = attrs.fields_dict(type(memory)) if attrs.has(type(memory)) else {}
        private = [name for name in ("patients", "fingerprints") if name in fields]
        return attrs.evolve(memory, **dict.fromkeys(private, ())) if private else memory

    def describe(self, memory: Any) -> Sequence[str]:
        """Sentences on the training data, for the summary and the report."""
        return ()
