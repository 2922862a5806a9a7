"""A task's folds once more, on other classes or fewer patients."""

from collections.abc import Collection

import attrs

from claret.base.predictions import Predictions
from claret.stats.per_patient import per_patient
from claret.suite.classifier_manager import ClassifierManager, FoldOutcome
from claret.suite.data.fold_plan import FoldPlan
from claret.suite.data.task import Selection
from claret.suite.training.schedule import run_jobs


@attrs.frozen(eq=False)
class Rerun:
    """A task as the study ran it: by its name and manager, tuned and judged in the same way."""

    task: str
    manager: ClassifierManager
    tune_once: bool
    per_patient: bool

    def predictions(
        self, names: Collection[str], selection: Selection, design: FoldPlan
    ) -> dict[str, Predictions]:
        """The held-out predictions of those classifiers that work, in a `design` of one repeat."""
        ensembles = self.manager.ensembles
        members = [each for name in names if name in ensembles for each in ensembles[name].members]
        manager = attrs.evolve(
            self.manager,
            contenders={name: self.manager.contenders[name] for name in (*names, *members)},
            selection=selection,
            design=design,
            explains=False,
        )
        outcomes, found = run_jobs({self.task: manager}, self.tune_once, refit=False), {}
        for name in names:
            by_fold = [outcomes[self.task, name, n, 0] for n in range(len(design.fold_names))]
            done = [each for each in by_fold if isinstance(each, FoldOutcome)]
            if len(done) == len(by_fold):
                pooled = manager.pooled(done, 0, self.manager.selection.used)
                found[name] = per_patient(pooled) if self.per_patient else pooled
        return found
