"""An output never replaces an input."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from claret.errors import InputError


def spare_inputs(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse to write `path` if it is, holds or is a part of one of the `inputs`."""
    for source in inputs:
        if source is not None and source.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path}: the output would replace the input {source}")
        if source is not None and path.is_file() and _holds(source, path) and not _is_ours(path):
            raise InputError(f"{path}: the output would replace a file of the input {source}")


def is_report(path: Path) -> bool:
    """Whether a file is a page that CLARET wrote."""
    return path.suffix in (".html", ".htm") and b"<footer>Made with CLARET" in path.read_bytes()


def _holds(folder: Path, file: Path) -> bool:
    """Whether a folder has the file, itself or through a link."""
    if not folder.is_dir():
        return folder.exists() and folder.samefile(file)
    return file.resolve().is_relative_to(folder.resolve()) or any(
        each.is_file() and each.samefile(file) for each in folder.rglob("*")
    )


def _is_ours(file: Path) -> bool:
    """A report or a study, which may lie among the inputs without being one."""
    from claret.io.storage.archive import load  # here, so that --help needs no NumPy

    with suppress(InputError):
        return is_report(file) or type(load(file, object)).__name__ == "Study"
    return False
