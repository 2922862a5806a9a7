"""The tables on fusion in docs/validation.md."""

import numpy as np

from claret import installed
from claret.imaging import dice
from claret_fusion import SCENARIOS, Panel, fuse, score, simulate

MEASURES = ("sensitivity", "specificity", "ccr", "auc", "dice")


def show(headings, rows):
    print("\n| Method | " + " | ".join(headings) + " |\n|" + "---|" * (len(headings) + 1))
    for name, values in rows.items():
        cells = " | ".join(f"{value:.3f}" for value in np.mean(values, axis=0))
        print(f"| `{name}` | {cells} |", flush=True)


def scenarios():
    cases = [[simulate(s, seed=seed, modalities=0) for s in SCENARIOS] for seed in range(200, 220)]
    rows = {
        name: [[dice(fuse(case.masks, name).labels, case.truth) for case in row] for row in cases]
        for name in ("auto", "vote", "staple", "staple-mrf", "continuous-staple")
    }
    show([name.capitalize() for name in SCENARIOS], rows)


def thesis_tables():
    """Three raters; each of nine cases trains once, and the next two test."""
    cases, training, test = [simulate(raters=3, seed=seed) for seed in range(9)], {}, {}
    for name in installed().working("fuser"):
        for number, case in enumerate(cases):
            fusion = fuse(Panel.of(case.masks, images=case.images), name)
            training.setdefault(name, []).append(measures(fusion, case))
            for new in (cases * 2)[number + 1 : number + 3] if fusion.model else ():
                test.setdefault(name, []).append(measures(fusion.model.segment(new.images), new))
    for rows in (training, test):
        show(["Sensitivity", "Specificity", "CCR", "AUC", "Dice"], rows)


def measures(fusion, case):
    scores = score(fusion, case.truth)
    return [scores[name] for name in MEASURES]


if __name__ == "__main__":
    scenarios()
    thesis_tables()
