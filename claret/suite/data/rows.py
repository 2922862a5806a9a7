"""Reads and preprocesses all blocks, and gathers their labeled rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.data import Array, Block
from claret.base.source import DataSource
from claret.errors import InputError, describe, listed
from claret.io.tables.table import patient_key
from claret.runtime import parallel_map
from claret.suite.data.copies import join_copies, refuse_rounded_copies
from claret.suite.data.opening import Data
from claret.suite.preprocessor_manager import Chain, PreprocessorManager

Branches = dict[Chain, Block | Exception]


@attrs.frozen(eq=False)
class LabeledRows:
    """The labeled rows of the training data, followed by those of the test set if there is one."""

    nodes: Branches
    """One block of all rows for each chain's fixed part, or why there is none."""
    shared: Chain
    blocks: Array
    """The name of each row's block."""
    in_test_set: Array
    memory: Any
    """What the data source keeps of the training data."""
    notes: tuple[str, ...] = ()

    @property
    def common(self) -> Block:
        """The rows after the shared preprocessors, with their labels and patients."""
        return block_or_raise(self.nodes[self.shared])


def block_or_raise(result: Block | Exception) -> Block:
    """A branch's block, or the error that ended the branch."""
    if isinstance(result, Exception):
        raise result
    return result


def real_features(block: Block, allow_missing: bool = False) -> Array:
    """A block's values as a classifier takes them, or with gaps for an imputation to fill."""
    unfit = np.isinf(block.values) if allow_missing else ~np.isfinite(block.values)
    if np.iscomplexobj(block.values) or unfit.any():
        raise InputError(
            f"{block.name}: the preprocessors must end in finite, real features. "
            "Is the suite made for this kind of data?"
        )
    return np.ascontiguousarray(block.values, float)


def read_rows(
    data: Data, test: Data | None, tree: PreprocessorManager, shared: Chain
) -> LabeledRows:
    """`shared` is the node that the data source learns from."""
    parts = _read_parts(data, None, tree, shared, "Reading")
    blocks = [block_or_raise(part[shared]) for part in parts]
    if not (trained_on := sum(len(block.values) for block in blocks)):
        raise InputError(f"{data.origin}: nothing is labeled")
    memory = data.source.learn(blocks)
    if test is not None:
        parts += _read_parts(test, memory, tree, shared, "Reading the test set")
        blocks = [block_or_raise(part[shared]) for part in parts]
        memory = data.source.learn(blocks)  # the final models are fitted on both
    nodes, names = _join(parts, shared)
    in_test_set = np.arange(len(names)) >= trained_on
    _refuse_shared_patients(block_or_raise(nodes[shared]), in_test_set)
    nodes[shared], notes = join_copies(block_or_raise(nodes[shared]), names, in_test_set)
    if test is not None and isinstance(as_read := nodes.get(()), Block):
        refuse_rounded_copies(as_read, names, in_test_set)
    return LabeledRows(nodes, shared, names, in_test_set, memory, tuple(notes))


def read_validation_rows(
    data: Data, memory: Any, tree: PreprocessorManager, shared: Chain
) -> tuple[LabeledRows, Array]:
    """The rows, with the source's sentences on them as notes, and which would get no answer."""
    parts = _read_parts(data, memory, tree, shared, "Reading")
    blocks = [block for part in parts if len((block := block_or_raise(part[shared])).values)]
    if not blocks:
        raise InputError(f"{data.origin}: nothing is labeled")
    differences = data.source.differences(blocks, memory)
    nodes, names = _join(parts, shared)
    no_test_set = np.zeros(len(names), bool)
    nodes[shared], notes = join_copies(block_or_raise(nodes[shared]), names, no_test_set)
    rows = LabeledRows(nodes, shared, names, no_test_set, memory, (*differences, *notes))
    return rows, np.concatenate([data.source.unanswered(block, memory) for block in blocks])


def _read_parts(
    data: Data, memory: Any, tree: PreprocessorManager, shared: Chain, stage: str
) -> list[Branches]:
    context = (data.source, memory, tree, shared)
    return list(parallel_map(_read, data.parts(labeled=True), context, stage).values())


def _join(parts: Sequence[Branches], shared: Chain) -> tuple[Branches, Array]:
    """One block for each node, and the name of each row's block."""
    blocks = [block_or_raise(part[shared]) for part in parts]
    names = np.repeat([block.name for block in blocks], [len(block.values) for block in blocks])
    return {node: _concatenate([part[node] for part in parts]) for node in parts[0]}, names


def _read(
    part: Any, context: tuple[DataSource, Any, PreprocessorManager, Chain], rng: Generator
) -> Branches:
    source, memory, tree, shared = context
    block = source.read(part, memory)
    labeled = np.zeros(len(block.values), bool)
    for names in block.labels.values():
        labeled |= names != ""
    branches = tree.transform(block)
    if isinstance(error := branches[shared], Exception):
        raise InputError(f"{block.name}: {describe(error)}") from error
    if labeled.all():
        return branches
    return {k: v.take(labeled) if isinstance(v, Block) else v for k, v in branches.items()}


def _concatenate(results: Sequence[Block | Exception]) -> Block | Exception:
    if errors := [result for result in results if isinstance(result, Exception)]:
        return errors[0]
    blocks = [block_or_raise(result) for result in results]
    first = blocks[0]
    if other := next((b for b in blocks if b.values.shape[1:] != first.values.shape[1:]), None):
        return InputError(f"{first.name} and {other.name} differ in their number of channels")

    def joined(field: str) -> Array | None:
        arrays = [getattr(block, field) for block in blocks]
        if any(array is None for array in arrays):
            return None
        return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]

    tasks = dict.fromkeys(task for block in blocks for task in block.labels)
    labels: Mapping[str, Array] = {
        task: np.concatenate([b.labels.get(task, np.full(len(b.values), "")) for b in blocks])
        for task in tasks
    }
    arrays: Any = {field: joined(field) for field in ("values", "positions", "patients", "folds")}
    covariates = {}
    for name in first.covariates:
        columns = [block.covariates.get(name) for block in blocks]
        kinds = {None if column is None else column.dtype.kind for column in columns}
        if len(kinds) > 1:
            names = listed(block.name for block in blocks)
            return InputError(f"The covariate {name!r} must be in {names}, and of one kind in all")
        covariates[name] = np.concatenate([block.covariates[name] for block in blocks])
    return attrs.evolve(first, labels=labels, covariates=covariates, **arrays)


def _refuse_shared_patients(block: Block, in_test_set: Array) -> None:
    if block.patients is None or not in_test_set.any():
        return
    known = {patient_key(name): name for name in np.unique(block.patients[~in_test_set])}
    tested = (
        (name, known.get(patient_key(name))) for name in np.unique(block.patients[in_test_set])
    )
    if both := [
        new if new == old else f"{new} (as {old})" for new, old in tested if old is not None
    ]:
        raise InputError(
            f"These patients are in both the training and the test set: {listed(both)}. "
            "Keep each patient in one of them"
        )
