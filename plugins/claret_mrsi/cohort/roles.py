"""Which classes count as tumor in a tumor map."""

import re
from collections.abc import Iterable, Sequence

from claret import InputError
from claret.errors import listed
from claret.io import fold_case
from claret_mrsi.cohort.labels import UNDECIDED, standard_name

_TUMOR = (
    r"\btumors?\b|\bcancer|\bmalignan|\bmetasta|\bneoplas|\bgleason|\b(gbm|hgg|lgg)\b"
    r"|(gli|blast|cyt|meningi|lymph|carcin|sarc|ependym|schwann|melan|germin)omas?\b"
)
_NOT_TUMOR = (
    r"\b(healthy|normal|contralateral|nawm|csf|bph|prostatitis|abscess|gliosis|stroke)\b"
    r"|\bo?edema|\binfarct|\b(white|gr[ae]y) matter|\bradi(ation |o)necrosis"
)
_NEGATED = r"\b(no|non|not) ?(a )?(tumor|cancer|malignant)|\b(tumor|cancer) free"
_UNSURE = r"\?|\b(no|not|non|or|like|pseudo\w*|possibl\w+|suspect\w*)\b"


def is_tumor(name: str) -> bool | None:
    """Whether a class's name says that it is tumor.

    Args:
        name: Such as "Glioma" (true), "normal brain" or "edema" (false).

    Returns:
        None if the name does not tell, as with "necrosis" or "tumor and edema".
    """
    words = re.sub(r"[\s_.-]+", " ", fold_case(standard_name(name)))
    if re.search(_NEGATED, words):
        return False
    tumor, other = (bool(re.search(pattern, words)) for pattern in (_TUMOR, _NOT_TUMOR))
    unsure = re.search(_UNSURE, words.replace("non enhancing", ""))
    return None if tumor == other or unsure else tumor


def class_roles(
    classes: Iterable[str], tumor: Sequence[str], not_tumor: Sequence[str]
) -> dict[str, bool]:
    """By folded name, whether each class is tumor. The user must name those that do not tell."""
    names = {fold_case(name): name for name in classes if name not in ("", UNDECIDED)}
    yes, no = ({fold_case(standard_name(name)) for name in each} for each in (tumor, not_tumor))
    if both := yes & no:
        raise InputError(f"{min(both)!r} is given with both --tumor and --not-tumor")
    if unknown := (yes | no) - set(names):
        raise InputError(
            f"No voxel has the class {min(unknown)!r}. There are: {listed(names.values())}"
        )
    roles = {key: key in yes if key in yes | no else is_tumor(key) for key in names}
    if unclear := [names[key] for key, role in roles.items() if role is None]:
        raise InputError(
            f"Should the tumor map count {listed(map(repr, unclear))} as tumor? Say so for each "
            f'class, with --tumor "{unclear[0]}" or --not-tumor "{unclear[0]}"'
        )
    return {key: bool(role) for key, role in roles.items()}
