"""Tables as LaTeX, with users' text escaped."""

from collections.abc import Sequence

_ESCAPES = str.maketrans(
    {
        **{mark: rf"\{mark}" for mark in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after \\ a bracket or star would be an argument
        "*": "{*}",
        "\n": " ",
    }
)


def latex_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A tabular environment for the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_ESCAPES) for cell in cells) + r" \\"

    start = [rf"\begin{{tabular}}{{{'l' * len(headings)}}}", r"\toprule", line(headings)]
    return "\n".join([*start, r"\midrule", *map(line, rows), r"\bottomrule", r"\end{tabular}", ""])
