"""The same classifiers over several studies."""

from collections.abc import Mapping
from typing import Any

import attrs
import pandas as pd

from claret.errors import InputError, listed
from claret.stats.ranking import Ranking, rank_classifiers
from claret.suite.study import Study


@attrs.frozen(eq=False)
class StudyComparison:
    """`values` is a DataFrame of the metric with a row per study and a column per classifier."""

    metric: str
    values: Any
    ranking: Ranking
    left_out: tuple[str, ...]
    """Classifiers that some of the studies lack."""

    def summary(self) -> dict[str, Any]:
        """What ``claret compare --json`` prints."""
        found = {"metric": self.metric, "values": self.values.to_dict("index")}
        return found | attrs.asdict(self.ranking) | {"left_out": self.left_out}


def compare_studies(studies: Mapping[str, Study], task: str | None = None) -> StudyComparison:
    """Rank the classifiers that all studies share. Each study should rest on other patients."""
    if len(studies) < 2:
        raise InputError("A comparison needs at least two different studies")
    results = {name: study.task(task) for name, study in studies.items()}
    if len(metrics := {result.metric for result in results.values()}) > 1:
        raise InputError(f"The studies have different metrics: {listed(sorted(metrics))}")
    first = next(iter(results.values()))
    columns = {name: studies[name].results(task)[first.metric] for name in studies}
    values = pd.DataFrame(columns).T
    shared = values.dropna(axis=1)
    if shared.shape[1] < 2:
        raise InputError("The studies must share at least two classifiers")
    merit = shared.to_numpy() * (1 if first.higher_is_better else -1)
    ranking = rank_classifiers(list(shared.columns), merit)
    return StudyComparison(
        first.metric, shared, ranking, tuple(values.columns.difference([*shared]))
    )
