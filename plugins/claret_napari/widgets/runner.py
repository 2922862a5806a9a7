"""Work off the interface's thread, with a progress bar, a cancel button and a line of status."""

import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QWidget

import claret
from claret.errors import describe


class Runner(QWidget):
    """Runs one task at a time."""

    busy_changed = Signal(bool)
    _from_thread = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.busy = False
        self._cancelled = threading.Event()
        self.bar, self.cancel, self.status = QProgressBar(), QPushButton("Cancel"), plain_label()
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar, 0, 0)
        layout.addWidget(self.cancel, 0, 1)
        layout.addWidget(self.status, 1, 0, 1, 2)
        self.cancel.clicked.connect(self._cancelled.set)
        self.destroyed.connect(self._cancelled.set)
        self._from_thread.connect(self._call)
        self._set_busy(False)

    def start(self, title: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """Call `work` on a thread of its own, and `done` with its result on the interface's."""
        self._cancelled.clear()
        self._set_busy(True)
        self._progress(title, 0, 0)
        threading.Thread(target=self._run, args=(work, done), daemon=True).start()

    def say(self, text: str) -> None:
        self.status.setText(text)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something quick on this thread, and show why if it is refused."""
        try:
            action()
        except claret.InputError as error:
            self.say(str(error))

    def _run(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        monitor = claret.Monitor(
            progress=lambda *state: self._send(partial(self._progress, *state)),
            abort=self._cancelled.is_set,
        )
        ending: Callable[[], object]
        try:
            with claret.using(monitor=monitor):
                ending = partial(done, work())
        except claret.Aborted:
            ending = partial(self.say, "Cancelled")
        except Exception as error:
            if not isinstance(error, claret.InputError | OSError):
                traceback.print_exc()
            ending = partial(self.say, describe(error))
        self._send(partial(self._finish, ending))

    def _send(self, action: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the widget has been closed
            self._from_thread.emit(action)

    def _call(self, action: Callable[[], object]) -> None:
        action()

    def _finish(self, ending: Callable[[], object]) -> None:
        try:
            ending()
        finally:
            self._set_busy(False)

    def _progress(self, stage: str, done: int, total: int) -> None:
        """With nothing to count, the bar only shows that the work goes on."""
        self.bar.setRange(0, total if total > 1 else 0)
        self.bar.setValue(done)
        if stage:
            self.say(f"{stage}…")

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.bar.setVisible(busy)
        self.cancel.setVisible(busy)
        self.busy_changed.emit(busy)


def plain_label(text: str = "") -> QLabel:
    """It wraps, can be copied, and takes no file's name for markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setWordWrap(True)
    return label
