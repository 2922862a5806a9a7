"""``python -m tests.benchmarks [NAME]...`` runs every ``bench_NAME.py``, a process each."""

import os
import subprocess
import sys
from pathlib import Path

names = sys.argv[1:] or sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
failed = False
for name in names:
    print(f"== {name}", flush=True)
    module = f"tests.benchmarks.bench_{name}"
    failed |= subprocess.run([sys.executable, "-m", module], env=environment).returncode != 0
sys.exit(failed)
