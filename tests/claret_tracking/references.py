"""What the tests and the benchmarks compare with."""

import itertools

import numpy as np
import pandas as pd
from scipy import optimize, sparse, spatial

from claret_tracking import DetectionTable

EMBRYOS = ["celegans_JIM767_L1", "celegans_JIM767_L5", "phallusia_Pm05", "phallusia_Pm09"]


def embryo(folder, name):
    return DetectionTable.read_lineage(folder / "lineages" / f"{name}.csv.gz")


def link_errors(found, truth):
    """False plus missing links, those of spurious detections included."""
    wrong = found.parent != truth.parent
    return int((wrong & (found.parent >= 0)).sum() + (wrong & (truth.parent >= 0)).sum())


def crawling_errors(folder, name, track):
    """Links of cells that are in no reference track do not count as false."""
    table = pd.read_csv(folder / "lineages" / f"{name}.csv.gz")
    truth = DetectionTable.read_lineage(table)
    found, known = track(truth.detections).parent, np.asarray(table.get("known", table.id >= 0)) > 0
    wrong = found != truth.parent
    return int(
        (wrong & (found >= 0) & known & known[found]).sum() + (wrong & (truth.parent >= 0)).sum()
    )


def as_table(lineage):
    cells = lineage.detections
    axes = dict(zip("zyx"[-cells.positions.shape[1] :], cells.positions.T, strict=True))
    columns = {"id": range(len(cells)), "t": cells.t.astype(int), **axes, **cells.features}
    return pd.DataFrame(columns | {"parent": lineage.parent})


def thesis_program(before, after, tracker):
    """The integer program as printed, with a variable for each move and each split."""
    distances, children = spatial.KDTree(after).query(before, range(1, tracker.neighbors + 1))
    costs, entries = [], []
    for parent in range(len(before)):
        near = distances[parent] < tracker.max_distance
        options = list(zip(children[parent, near], distances[parent, near] ** 2, strict=True))
        for size in (1, 2):
            for event in itertools.combinations(options, size):
                rows = [parent, *(len(before) + child for child, _ in event)]
                entries += [(row, len(costs)) for row in rows]
                saved = tracker.disappearance + size * tracker.appearance
                costs.append(sum(cost for _, cost in event) + tracker.split * (size - 1) - saved)
    shape = len(before) + len(after), len(costs)
    places = tuple(np.array(entries, int).reshape(-1, 2).T)
    return np.array(costs), sparse.csr_array((np.ones(len(entries)), places), shape)


def milp_objective(costs, matrix):
    if not len(costs):
        return 0
    return optimize.milp(
        costs,
        constraints=optimize.LinearConstraint(matrix, ub=1),
        integrality=1,
        bounds=(0, 1),
        options={"presolve": False, "mip_rel_gap": 0},
    ).fun


def objective(before, after, parent, tracker):
    linked = parent >= 0
    children = np.bincount(parent[linked], minlength=len(before))
    assert children.max() <= 2
    moves = ((after[linked] - before[parent[linked]]) ** 2).sum()
    saved = tracker.disappearance * (children > 0).sum() + tracker.appearance * linked.sum()
    return moves + tracker.split * (children == 2).sum() - saved
