"""The whole command on 100 frames of 20,000 nuclei."""

import tempfile
from pathlib import Path

import pandas as pd

from claret_tracking import simulate
from tests.benchmarks.harness import show_command
from tests.claret_tracking.references import as_table

table = as_table(simulate(20_000, 100, flow=1, division=0.002, leaving=0.002)).round(3)
with tempfile.TemporaryDirectory() as name:
    table.drop(columns="parent").to_csv(source := Path(name, "cells.csv"), index=False)
    show_command(f"{len(table):,} detections", "track", source, "-o", Path(name, "tracks.csv"))
    wrong = pd.read_csv(Path(name, "tracks.csv")).parent != table.parent
    print(f"Wrong parents: {wrong.mean():.3%}")
