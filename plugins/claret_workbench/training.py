"""Trains in the background, and keeps the folder's study."""

import contextvars
import shutil
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_origin

import attrs

import claret
from claret.errors import describe, listed
from claret.io import read_toml, staged
from claret_workbench.folder import Folder, cached_by_file, stamp

study_at = cached_by_file(1)(claret.Study.load)


def choices() -> dict[str, Any]:
    """The packaged suites for cohorts, and every classifier's declared parameters."""
    suites = {
        name: read_toml(claret.suite_path(name)) for name in claret.installed().working("suite")
    }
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
    for_cohorts = {
        name: suite for name, suite in suites.items() if "class" in suite.get("tasks", ())
    }
    return {"suites": for_cohorts, "classifiers": classifiers}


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

    def study(self) -> claret.Study:
        if not self.path.exists():
            raise claret.InputError("There is no study yet. Label some scans, then train")
        return study_at(self.path)

    def state(self) -> dict[str, Any]:
        """How far the run is or how it ended, and a mark that changes with the study."""
        mark = stamp(self.path)
        return self._state | {"running": self._running.locked(), "study": mark and str(mark[0])}

    def start(self, settings: Mapping[str, Any]) -> None:
        """`settings` are the tables of a suite file. Scans that cannot be opened are left out."""
        suite = claret.suite_from(settings)
        unreadable = [scan["name"] for scan in self.folder.progress() if "problem" in scan]
        data = claret.open_data(self.folder.root, skip=unreadable)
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
            skipped = listed(data.source.settings()["skip"])
            left_out = f", without the scans that cannot be opened: {skipped}" * bool(skipped)
            self._state = {"stage": f"Finished{left_out}"}
        except claret.Aborted:
            self._state = {"stage": "Canceled. Nothing was changed"}
        except Exception as error:
            self._state = {"problem": describe(error).replace(f"{self.folder.root}/", "")}
        finally:
            self._running.release()

    def _keep(self, study: claret.Study) -> None:
        if self.path.exists():
            made = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(self.path.stat().st_mtime))
            with staged(self.path.with_name(f"study-{made}.h5")) as copy:
                shutil.copy2(self.path, copy)
        study.save(self.path)
