"""What commands print about a study."""

from collections.abc import Mapping
from pathlib import Path

from claret.cli.frame import Summary
from claret.report import findings, plain_words
from claret.stats.manager import HEADLINE
from claret.suite.results import frames
from claret.suite.study import Study


def study_summary(study: Study, written: Mapping[str, Path | None]) -> Summary:
    """The findings and the files written. The status is 1 if an acceptance limit is missed."""
    lines = [*study.notes, ""] if study.notes else []
    for name, task in study.tasks.items():
        columns = [task.titles[key] for key in dict.fromkeys([task.metric, *HEADLINE])]
        lines += [
            f"Task “{name}”",
            frames.overview(task)[columns].rename_axis(None).to_string(),
            f"Best: {task.winner.name}. {findings.against_guessing(task)}",
            plain_words.headline(name, task, study.unit)[0],
            *findings.confounders(task),
            *findings.added_value(task),
            *findings.permutations(task),
            *findings.learning(task),
            *([findings.correction(task)] if len(task.classifiers) > 1 else []),
            *findings.against_others(task),
            findings.basis(task, study.unit),
            *([sites.to_string(index=False)] if len(sites := frames.sites(task)) else []),
            findings.classes(task),
            *findings.threshold(task),
            *task.notes,
            *task.failure_notes(),
            *(findings.limit(task, verdict) for verdict in task.verdicts),
            "",
        ]
    lines += [
        *(f"Wrote the {what}: {path}" for what, path in written.items() if path),
    ]
    return Summary({**study.summary(), **written}, lines, 0 if study.passed else 1)
