"""External validation: a frozen study's models, at their thresholds, on new labeled data."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array, Block, Samples, patient_weights
from claret.base.predictions import Predictions
from claret.errors import InputError, listed
from claret.io.tables.table import fold_case, patient_key
from claret.stats.manager import HEADLINE, StatsDataManager
from claret.stats.per_patient import per_patient
from claret.stats.results import Winner
from claret.suite.analyses.covariates import subgroups
from claret.suite.contender import component
from claret.suite.data.copies import digests, place
from claret.suite.data.covariates import Covariate
from claret.suite.data.fold_plan import numbered
from claret.suite.data.opening import Data
from claret.suite.data.rows import LabeledRows, block_or_raise, read_validation_rows, real_features
from claret.suite.data.task import Selection, Task
from claret.suite.preprocessor_manager import PreprocessorManager
from claret.suite.results.analyses import Subgroup
from claret.suite.results.differences import class_quartiles, shift_sentences
from claret.suite.results.records import Pipeline, TaskResult
from claret.suite.results.summary import subgroup_record, summarize
from claret.suite.study import Study

_CHANCE_COPIES = 0.01
"""Of rows that vary in only two dimensions, a tenth of this share would look like copies."""


@attrs.frozen(eq=False)
class Validation:
    """What `validate` found.

    Attributes:
        internal: The study as it was.
        external: The same with the new data's figures and predictions, so that its `results` and
            `out_of_fold` give those. Each task's winner is the classifier that was validated.
        differences: By task, sentences on how the new data differ from the training data.
        subgroups: By task, the figures by the covariates that the new data has.
        cautions: What could not be checked.
    """

    internal: Study
    external: Study
    differences: Mapping[str, tuple[str, ...]]
    subgroups: Mapping[str, tuple[Subgroup, ...]]
    cautions: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """What ``claret validate --json`` prints: the shape of `Study.summary`."""
        found = self.external.summary()
        for name, task in found["tasks"].items():
            task["internal"] = summarize(self.internal.tasks[name])
            task["differences"] = list(self.differences[name])
            task["subgroups"] = [
                subgroup_record(self.external.tasks[name], each) for each in self.subgroups[name]
            ]
        return found | {"cautions": list(self.cautions)}


def validate(
    study: Study,
    data: Any,
    classifier: str | None = None,
    *,
    other_patients: bool = False,
    weighting: str | None = None,
    **options: Any,
) -> Validation:
    """Score a study's models on new labeled data. Nothing is fitted, tuned or recalibrated.

    Args:
        study: It stays as it is.
        data: A path or a DataFrame, of the kind that the study was trained on.
        classifier: The one to judge; by default the one that predicts. All are scored.
        other_patients: Whether the names that training had too belong to other people.
        weighting: Whether ``patients`` or ``rows`` count equally; by default as in the study.
        **options: For the data source, such as `label` or `group`, where they differ from training.

    Returns:
        The new figures beside the study's.

    Raises:
        InputError: If the data holds training patients, or copies of their rows.
    """
    if weighting not in (None, "patients", "rows"):
        raise InputError(f"weighting must be patients or rows, not {weighting!r}")
    reader = study.usable_reader()
    new = Data(reader.source.for_validation(**options), study.origin_of(data))
    chosen = {name: classifier or task.in_use for name, task in study.tasks.items()}
    for name in chosen:
        study.pipeline(name, chosen[name])  # raises if there is none
    chains = [each.fixed for task in study.tasks.values() for each in _pipelines(task).values()]
    tree = PreprocessorManager([reader.shared, *chains])
    rows, unanswered = read_validation_rows(new, reader.memory, tree, reader.shared)
    if len(study.tasks) == len(rows.common.labels) == 1:  # the column may have another name
        labels = dict(zip(study.tasks, rows.common.labels.values(), strict=True))
        renamed = {rows.shared: attrs.evolve(rows.common, labels=labels)}
        rows = attrs.evolve(rows, nodes=rows.nodes | renamed)
    for task in study.tasks.values():
        _refuse_training_data(task, rows, other_patients)
    tasks, differences, groups, notes = {}, {}, {}, list(rows.notes)
    for name, task in study.tasks.items():
        definition = Task(**study.suite["tasks"].get(name, {}))
        try:
            selection = _select(name, definition, task, rows.common, unanswered)
        except InputError as error:
            if not definition.optional:
                raise
            notes.append(f"The task {name} was passed over. {error}.")
            continue
        if weighting:
            task = attrs.evolve(task, equal_patients=weighting == "patients")
        tasks[name] = judged = _judge(task, chosen[name], rows, selection, study.unit)
        if _same_class_means(task, judged):
            raise InputError("These are the study's training data. Validate on other patients")
        used = rows.common.take(selection.used)
        differences[name] = tuple(shift_sentences(task, judged, used.values))
        covariates = {key: Covariate.of(values) for key, values in used.covariates.items()}
        groups[name] = tuple(subgroups(judged, covariates, np.ones(len(used.values), bool)))
    if not tasks:
        raise InputError(" ".join(notes))
    external = attrs.evolve(study, tasks=tasks, notes=tuple(notes), is_shared_copy=False)
    return Validation(study, external, differences, groups, tuple(_cautions(study, rows.common)))


def _pipelines(task: TaskResult) -> dict[str, Pipeline]:
    found = {name: result.final.pipeline for name, result in task.classifiers.items()}
    return {name: each for name, each in found.items() if isinstance(each, Pipeline)}


def _refuse_training_data(task: TaskResult, rows: LabeledRows, other_patients: bool) -> None:
    block = rows.common
    copies = np.isin(digests(block.values), () if task.row_digests is None else task.row_digests)
    if task.sketch and (near := task.sketch.near_copies(block.values)).mean() > _CHANCE_COPIES:
        copies |= near
    if copies.any():
        places = (place(block, rows.blocks, row) for row in np.flatnonzero(copies).tolist())
        raise InputError(
            f"{copies.sum():,} of the {len(copies):,} rows are copies of training rows: "
            f"{listed(places, 4)}. A validation on them says nothing of new patients. "
            "Remove their patients"
        )
    known = set() if other_patients else set(map(patient_key, task.patient_names))
    names = () if block.patients is None else np.unique(block.patients).tolist()
    if both := [name for name in names if patient_key(name) in known]:
        raise InputError(
            f"The study was trained on these patients: {listed(both)}. Remove them or, if they are "
            "other people under the same names, give --other-patients"
        )


def _same_class_means(one: TaskResult, other: TaskResult) -> bool:
    """It knows the whole training set again, even where a study has kept nothing of its rows."""
    return bool(np.allclose(one.class_quartiles[:, 1], other.class_quartiles[:, 1], 1e-9, 0))


def _cautions(study: Study, block: Block) -> Iterator[str]:
    task = next(iter(study.tasks.values()))
    unchecked = ["copies of training rows"] if task.row_digests is None else []
    if not task.patient_names or block.patients is None:
        unchecked.append("the names of training patients")
    if unchecked:
        yield (
            f"The new data could not be checked for {' or for '.join(unchecked)}. "
            "Make sure that none of its patients was trained on."
        )


def _select(
    name: str, definition: Task, task: TaskResult, block: Block, unanswered: Array
) -> Selection:
    """The task's rows that get an answer, with the classes numbered as in the study."""
    own = Selection.of(name, definition, block)
    known = [fold_case(each) for each in task.classes]
    if foreign := [each for each in own.classes if fold_case(each) not in known]:
        raise InputError(
            f"The study does not know the class {foreign[0]!r}. It has: {listed(task.classes)}. "
            "Rename that class, or leave its rows out"
        )
    numbers = np.array([*(known.index(fold_case(each)) for each in own.classes), -1])
    labels, used = numbers[own.labels], own.used & ~unanswered
    reasons = [own.left_out] if own.left_out else []
    if lost := int((own.used & unanswered).sum()):
        reasons.append(f"{lost:,} that lie far outside the training data and get no class")
    if len(np.unique(labels[used])) < 2:
        raise InputError(
            f"{lost:,} of the {own.used.sum():,} rows lie far outside the training data, and the "
            "rest are too few. Check their units, their missing values and how they were prepared"
        )
    left_out = own.excluded | own.set_aside | (own.used & unanswered)
    return Selection(
        task.classes, labels, used, np.zeros_like(used), left_out, " and ".join(reasons)
    )


def _judge(
    task: TaskResult, chosen: str, rows: LabeledRows, selection: Selection, unit: str
) -> TaskResult:
    used, common = selection.used, rows.common
    patients, names = numbered(common.patients, len(used))
    labels, patients = selection.labels[used], patients[used]
    weights = patient_weights(labels, patients) if task.equal_patients else np.ones(len(labels))
    truth = Samples(np.empty((len(labels), 0)), labels, patients, weights, len(task.classes))
    positive = task.classes.index(task.positive)
    found = {
        name: _predict(
            pipeline, block_or_raise(rows.nodes[pipeline.fixed]).take(used), truth, positive
        )
        for name, pipeline in _pipelines(task).items()
    }
    stats = StatsDataManager(
        {name: per_patient(each) if task.per_patient else each for name, each in found.items()},
        _metric(task),
    )
    singles = stats.singles()
    estimates = singles[chosen].estimates
    limits = {each.statistic: each.limit for each in task.verdicts}
    keys = dict.fromkeys([stats.metric.registered_name(), *HEADLINE, *limits])
    winner = Winner(chosen, {key: estimates[key] for key in keys if key in estimates})
    classifiers = {
        name: attrs.evolve(
            task.classifiers[name],
            predictions=predictions,
            stats=singles[name],
            further_repeats=(),
            fold_parameters=(task.classifiers[name].final.parameters,),
            set_aside={},
            projection=None,
        )
        for name, predictions in found.items()
    }
    blocks, block_of = np.unique(rows.blocks[used], return_inverse=True)
    return TaskResult(
        classes=task.classes,
        positive=task.positive,
        rows=len(labels),
        patients=len(np.unique(patients)),
        patient_names=names,
        fold_names=("validation",),
        blocks=tuple(blocks.tolist()),
        block_of=block_of,
        positions=None if common.positions is None else common.positions[used],
        channels=task.channels,
        class_quartiles=class_quartiles(common.values[used], labels, len(task.classes)),
        metric=stats.metric.registered_name(),
        higher_is_better=stats.metric.higher_is_better,
        titles={name: each.title or name for name, each in stats.statistics.items()},
        per_patient=task.per_patient,
        classifiers=classifiers,
        failures={},
        pairs=stats.pairs((), task.pairs.correction),
        winner=winner,
        verdicts=tuple(stats.check_limit(winner, *limit) for limit in limits.items()),
        notes=(*selection.left_out_note(unit), *stats.notes),
        equal_patients=task.equal_patients,
    )


def _metric(task: TaskResult) -> Any:
    """The study's metric or, if it came from a script or a missing plugin, the AUC."""
    try:
        return component("statistic", task.metric)
    except InputError:
        return component("statistic", "auc")


def _predict(pipeline: Pipeline, block: Block, truth: Samples, positive: int) -> Predictions:
    features = real_features(block, allow_missing=bool(block.meta.get("has_gaps")))
    return pipeline.trained.rule.predictions(pipeline.trained.scores(features), truth, 0, positive)
