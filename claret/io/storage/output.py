"""Output appears whole or not at all."""

import ctypes
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from claret.errors import InputError

_MARKER = ".claret-output"
"""Lists what CLARET put into a folder, which is all that ``--force`` may delete there."""

_unfinished: dict[Path, Path] = {}
"""The target of each path that is being staged."""
_WORKING_FOLDER, _EXCHANGE = -100, 2
"""Linux's AT_FDCWD and RENAME_EXCHANGE."""


def check_output(path: Path, force: bool) -> None:
    """Refuse, before any work is done, an output that would destroy something.

    Args:
        path: The file or folder to write.
        force: Whether an earlier output may be replaced.
    """
    above = next(folder for folder in path.resolve().parents or [path] if folder.exists())
    if not (above.is_dir() and os.access(above, os.W_OK)):
        cause = "may not be written to" if above.is_dir() else "is a file, not a folder"
        raise InputError(f"{path}: {above} {cause}")
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not force:
        raise InputError(f"{path} exists already. Choose another name, or replace it with --force")
    if path.is_dir():
        marker = path / _MARKER
        ours = set(marker.read_text("utf-8").splitlines()) if marker.exists() else set()
        if foreign := sorted(set(_files(path)) - ours):
            raise InputError(
                f"{path} holds {foreign[0]}, which is no part of the earlier output and will not "
                "be deleted. Move that, or choose another folder"
            )


def left_behind(folder: Path) -> list[Path]:
    """The hidden folders in which other runs keep finished steps or unfinished output."""
    return sorted([*folder.glob(".claret-resume-*"), *folder.glob(".claret-unfinished-*")])


@contextmanager
def staged(path: Path | str, force: bool = True, mark: bool = True) -> Iterator[Path]:
    """Give a scratch path of the same name, and move it to `path` if the block succeeds.

    Create a file or a folder there. Only a folder with the `mark` can be replaced later. A path
    within a folder that is being staged becomes a part of that.

    Args:
        path: Where the output ends up.
        force: Whether an earlier output may be replaced.
        mark: Whether a folder gets the list of its files.
    """
    target = Path(path).resolve()
    for new, folder in list(_unfinished.items()):
        if folder in target.parents:
            target = new / target.relative_to(folder)
            if target.exists():
                raise InputError(f"{path}: two outputs cannot have the same name")
    check_output(Path(path), force)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".claret-unfinished-", dir=target.parent))
    _unfinished[new := scratch / target.name] = target
    try:
        yield new
        if mark and new.is_dir():
            (new / _MARKER).write_text("\n".join(_files(new)), "utf-8")
        for file in [new, *new.rglob("*")]:
            if file.is_file():
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
        del _unfinished[new]
        _replace(new, target)
    finally:
        _unfinished.pop(new, None)
        shutil.rmtree(scratch, ignore_errors=True)


def _replace(new: Path, target: Path) -> None:
    """One rename cannot replace a folder. So the two change places, or the old one goes first."""
    old = new.with_name(f"{new.name}.old")
    if target.exists() and (target.is_dir() or new.is_dir()):
        if _exchanged(new, target):
            return
        target.rename(old)
    try:
        new.replace(target)
    except OSError:
        if old.exists():
            old.rename(target)
        raise


def _exchanged(one: Path, other: Path) -> bool:
    """Swap two paths in one step, where the system and the file system can."""
    rename = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    places = _WORKING_FOLDER, bytes(one), _WORKING_FOLDER, bytes(other)
    return bool(rename and rename(*places, _EXCHANGE) == 0)


def discard_unfinished() -> None:
    """Delete what is being staged, for a process that is about to end at once."""
    for new in list(_unfinished):
        shutil.rmtree(new.parent, ignore_errors=True)


def _files(folder: Path) -> list[str]:
    """All files but those that file managers leave behind, and the marker."""
    passed_over = (_MARKER, ".DS_Store", "Thumbs.db")
    found = (file for file in folder.rglob("*") if file.is_file() and file.name not in passed_over)
    return sorted(file.relative_to(folder).as_posix() for file in found)
