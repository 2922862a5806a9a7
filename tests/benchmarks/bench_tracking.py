"""20,000 nuclei a frame: the default beside laptrack, and the thesis's method beside milp."""

import tempfile
from pathlib import Path

from claret_tracking import PaperTracker, Tracker, simulate
from tests.benchmarks.bench_tracking_accuracy import laptrack
from tests.benchmarks.harness import one_thread, seconds, show_command, show_ratio
from tests.claret_tracking.references import (
    as_table,
    link_errors,
    milp_objective,
    objective,
    thesis_program,
)

small = simulate(50, 20)
Tracker().track(small.detections)
truth, found = simulate(20_000, 5, division=0.005), {}
cells = truth.detections
ours = one_thread(lambda: found.update(ours=Tracker().track(cells)), repeats=2)
peer = seconds(lambda: found.update(laptrack=laptrack(cells, 12, 15, 0)))
show_ratio("Default, 5 frames, one thread", ours, peer, "laptrack")
print("Link errors:", {name: link_errors(lineage, truth) for name, lineage in found.items()})

paper, before, after = PaperTracker(), cells.positions[cells.t == 0], cells.positions[cells.t == 1]
program = thesis_program(before, after, paper)
ours = one_thread(lambda: paper.link(before, after))
peer = seconds(lambda: found.update(milp=milp_objective(*program)))
show_ratio("Paper, 2 frames, with the search for candidates", ours, peer, "milp's solving alone")
print("Objectives:", objective(before, after, paper.link(before, after), paper), found["milp"])

with tempfile.TemporaryDirectory() as name:
    for what, lineage in {"50 cells, 20 frames": small, "20,000 cells, 5 frames": truth}.items():
        as_table(lineage).drop(columns="parent").to_csv(table := Path(name, "in.csv"), index=False)
        show_command(what, "track", table, "-o", Path(name, "tracks.csv"), "--force")
