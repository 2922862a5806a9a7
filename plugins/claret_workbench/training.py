"""Trains in the background, and keeps the folder's study."""

import contextvars
import functools
import shutil
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_origin

import attrs

import claret
from claret.io import read_toml, staged
from claret_workbench.caching import cached_by_file, stamp, version_of
from claret_workbench.folder import Folder
from claret_workbench.messages import explain
from claret_workbench.plan import Plan
from claret_workbench.progress import Progress, progress_of_all

study_at = cached_by_file(1)(claret.Study.load)


@functools.cache
def cohort_suites() -> dict[str, Any]:
    """The tables of the packaged suites that learn a cohort's classes, by name."""
    names = claret.installed().working("suite")
    suites = {name: read_toml(claret.suite_path(name)) for name in names}
    return {name: suite for name, suite in suites.items() if "class" in suite.get("tasks", ())}


def choices() -> dict[str, Any]:
    """Those suites, and every classifier's declared parameters."""
    classifiers = {
        name: [
            {
                "name": p.name,
                "help": p.help,
                "default": p.default,
                "grid": p.grid,
                "list": get_origin(p.type) is tuple,
            }
            for p in cls.parameters().values()
        ]
        for name, cls in claret.installed().working("classifier").items()
        if all(p.type is not Any for p in cls.parameters().values())
    }
    return {"suites": cohort_suites(), "classifiers": classifiers}


@attrs.define
class BackgroundTraining:
    """One run at a time. A new study takes the name study.h5, and the old one is kept beside it."""

    folder: Folder
    _running: threading.Lock = attrs.field(factory=threading.Lock)
    _cancelled: threading.Event = attrs.field(factory=threading.Event)
    _state: dict[str, Any] = attrs.field(factory=dict)

    @property
    def path(self) -> Path:
        return self.folder.inside(self.folder.root / "study.h5")

    @property
    def version(self) -> str | None:
        """Changes with the study. None if there is none."""
        mark = stamp(self.folder.root / "study.h5")
        return version_of(mark) if mark else None

    def study(self, version: str | None) -> claret.Study:
        """The study, if it is still the one that the page knows."""
        if self.version is None:
            raise claret.InputError("There is no study yet. Label some scans, then train")
        if version != self.version:
            raise claret.InputError("The study has just been trained anew. Look at the new map")
        return study_at(self.path)

    def state(self) -> dict[str, Any]:
        """How far the run is, or how it ended."""
        running = self._running.locked()
        return self._state | {"running": running, "study": self.version}

    def plan(self, scans: list[Progress]) -> Plan:
        suite = cohort_suites().get(self.folder.organ) or cohort_suites()["brain"]
        return Plan.of(self.folder, scans, suite["tasks"]["class"])

    def start(self, tables: Mapping[str, Any]) -> None:
        """`tables` are those of a suite file. The plan says what is left out."""
        if not (plan := self.plan(progress_of_all(self.folder))).ready:
            raise claret.InputError("Training needs what is listed below first")
        task = tables["tasks"]["class"]
        excluded = [*task.get("exclude", ()), *self.folder.settings.skipped_classes]
        tasks = {**tables["tasks"], "class": {**task, "exclude": excluded}}
        suite = claret.suite_from({**tables, "tasks": tasks})
        data = claret.open_data(self.folder.root, **plan.options)
        if not self._running.acquire(blocking=False):
            raise claret.InputError("A training run is under way already")
        self._cancelled.clear()
        self._state = {"stage": "Starting"}
        inherited = contextvars.copy_context()  # the command's jobs and seed
        threading.Thread(target=inherited.run, args=[self._run, suite, data], daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self, suite: claret.TrainTestSuite, data: claret.Data) -> None:
        def progress(stage: str, done: int = 0, total: int = 0) -> None:
            self._state = {"stage": stage, "done": done, "total": total}

        try:
            monitor = claret.Monitor(progress, progress, self._cancelled.is_set)
            self._keep(suite.run(data, monitor=monitor))
            self._state = {"stage": "Finished"}
        except claret.Aborted:
            self._state = {"stage": "Canceled. Nothing was changed"}
        except Exception as error:
            self._state = {"problem": explain(error, self.folder.root)}
        finally:
            self._running.release()

    def _keep(self, study: claret.Study) -> None:
        if self.path.exists():
            made = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(self.path.stat().st_mtime))
            with staged(self.path.with_name(f"study-{made}.h5")) as copy:
                shutil.copy2(self.path, copy)
        study.save(self.path)
