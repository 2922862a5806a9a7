"""The library's messages as the page shows them: with no option, full path or raw error."""

import errno
import logging
import os
import re
from pathlib import Path

from claret import InputError

_OPTION = re.compile(r"(?<![\w-])--[a-z]")
_RAW_CAUSE = re.compile(r"(cannot be read as .*?) \(.*\)", re.DOTALL)
_CONVERT_THAT_WAY = re.compile(r"For training, convert [\w ]+ that way")
_LOCKED = "It may be open in another program, or you may lack the right to change it."
_CAUSES = {
    errno.EACCES: _LOCKED,
    errno.EPERM: _LOCKED,
    errno.EROFS: "The disk cannot be written to. Copy the folder to one that can.",
    errno.ENOSPC: "The disk is full.",
    errno.ENOENT: "It is no longer there.",
}


def plain(text: str, root: Path) -> str:
    """A message without its advice on command-line options. The page has buttons for those."""
    text = text.replace(f"{root}{os.sep}", "").replace(str(root), root.name)
    text = _RAW_CAUSE.sub(r"\1. It may be damaged, or not yet fully copied", text)
    sentences = re.split(r"(?<=\.) (?=[A-Z])", text)
    kept = " ".join(each for each in sentences if not _OPTION.search(each))
    kept = _CONVERT_THAT_WAY.sub("“claret convert” can make a copy that opens here", kept)
    return f"{kept.rstrip('.')}." if kept else ""


def explain(error: BaseException, root: Path) -> str:
    """What went wrong. An error that was not written for users goes to the terminal."""
    if isinstance(error, InputError) and (message := plain(str(error), root)):
        return message
    if isinstance(error, OSError) and error.errno in _CAUSES:
        file = Path(error.filename2 or error.filename or "").name
        what = "The folder" if not file or file.startswith(".") else file
        return f"{what} cannot be used. {_CAUSES[error.errno]}"
    logging.getLogger(__name__).error("The workbench could not do this:", exc_info=error)
    return "This did not work. The window in which the workbench was started has the details."
