"""Selection of single features by how well they tell the training rows' classes apart."""

import attrs
import numpy as np

from claret import Array, Block, Samples, SupervisedPreprocessor, parameter


@attrs.frozen(eq=False)
class SelectedFeatures:
    """Keeps the `columns`, in their order."""

    columns: Array

    def transform(self, block: Block) -> Block:
        return block.with_values(
            block.values[:, self.columns],
            channels=tuple(block.channels[n] for n in self.columns) if block.channels else (),
            axis=None if block.axis is None else block.axis[self.columns],
            axis_unit=block.axis_unit,
        )


@attrs.frozen
class FeatureSelection(SupervisedPreprocessor):
    """Keeps the features with the highest F ratio of a weighted one-way analysis of variance."""

    keep: int = parameter(50, "How many features, at most.", grid=(10, 50, 250), minimum=1)

    def fit_labeled(self, training: Block, samples: Samples) -> SelectedFeatures:
        shares = samples.weights / samples.weights.sum()
        centered = samples.features - shares @ samples.features
        members = np.eye(samples.n_classes)[samples.labels].T * shares
        between = (1 / members.sum(axis=1)) @ np.square(members @ centered)
        total = np.where(np.ptp(samples.features, axis=0) > 0, shares @ np.square(centered), np.inf)
        # The F ratio rises with the share of the variance that lies between the classes.
        return SelectedFeatures(np.sort(np.argsort(-between / total, kind="stable")[: self.keep]))
