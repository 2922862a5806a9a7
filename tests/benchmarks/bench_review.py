"""A report, a validation and 100 permutations of ridge and PLS-DA on 200 × 1,500, on one core."""

import tempfile
from pathlib import Path

import claret
from tests.benchmarks.bench_chemometrics import cpu_seconds, table

if __name__ == "__main__":
    features, labels = table(300, 1500)
    data = claret.from_arrays(features[:200], labels[:200], None)
    new = claret.from_arrays(features[200:], labels[200:], None)
    suite = claret.load_suite("default").only(["ridge", "pls-da"])
    study = suite.run(data, jobs=1)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        times = {
            "The report": cpu_seconds(lambda: claret.write_report(study, page)),
            "A validation with its report": cpu_seconds(
                lambda: claret.write_report(claret.validate(study, new), page)
            ),
        }
    for what, seconds in times.items():
        print(f"{what}: {seconds:.1f} s of CPU", flush=True)
    seconds = cpu_seconds(lambda: suite.replace(permutations=100).run(data))
    print(f"The study with 100 permutations: {seconds:.1f} s of CPU")
