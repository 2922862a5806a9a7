"""The versions that a study records."""

import contextlib
import re
from importlib import metadata

from claret.registry import installed

_LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "numba",
    "libsvm-official",
    "statsmodels",
    "h5py",
    "pybaselines",
)


def versions() -> dict[str, str]:
    """Those of the plugins, of our numerical libraries, and of what other plugins require."""
    plugins = dict.fromkeys(installed().packages.values())
    names, found = [*plugins, *_LIBRARIES], {}
    for plugin in (name for name in plugins if name != "claret"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            names += [re.split(r"[^\w.-]", line)[0] for line in metadata.requires(plugin) or ()]
    for name in names:
        with contextlib.suppress(metadata.PackageNotFoundError):  # an extra that is not installed
            found[name] = metadata.version(name)
    return found
