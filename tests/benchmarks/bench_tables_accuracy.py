"""The real tables, each trained by one command. Give names to run only some."""

import json
import shlex
import sys
import tempfile
import time

from click.testing import CliRunner

from claret.cli.main import main
from tests.benchmarks.harness import real_data

BRAIN = "@brain_tumor_ftir.csv.gz --label class --group groupcode --suite vibrational"
COMMANDS = {
    "Alzheimer": "@Alzheimer.xlsx --label '_primary biochemical AD classification' --independent",
    "atkin": "@atkin.metabolon.xlsx --label Diabetes",
    "urine": "@diabetes_urine/results_ASICS.txt --label condition --independent "
    "--metadata @diabetes_urine/design_diabete_example.txt",
    "cachexia": "@human_cachexia.csv --label 'Muscle loss' --group 'Patient ID'",
    "colon": "@colon_hrmas.csv --label X..Tumor.Cells --cutoff 0.01 --independent",
    "brain": BRAIN,
    "brain-tumor": f"{BRAIN} --class Normal --class tumor=*",
    "Priolo": "@Priolo_data.csv --label TUMOR_NORMAL --independent",
    "qmdiab": "@qmdiab/plasma.csv.gz --metadata @qmdiab/samples.csv --label T2D --independent",
    "MTBLS79": "@MTBLS79/peaks.csv.gz --metadata @MTBLS79/samples.csv --label Class "
    "--class C --class S --group Class2",
    "collagen": "@collagen.csv --independent --suite vibrational",
    "chlamy": "@chlamy_spectra --label name3 --independent --suite vibrational",
    "fiedler": "@fiedler2009 --suite mass-spectra",
}

if __name__ == "__main__":
    for name in sys.argv[1:] or COMMANDS:
        words = [
            word.replace("@", f"{real_data()}/tables/") for word in shlex.split(COMMANDS[name])
        ]
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            words += ["-o", f"{folder}/study.h5", "--json", "--jobs", "1"]
            result = CliRunner().invoke(main, ["train", *words], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        (task,) = json.loads(result.stdout)["tasks"].values()
        each = ", ".join(f"{key} {found['auc']:.3f}" for key, found in task["classifiers"].items())
        print(
            f"{name}: corrected AUC {task['best_corrected']['auc']:.3f} ({task['best']}), "
            f"{time.process_time() - start:.0f} s of CPU; {each}; failures: {task['failures']}",
            flush=True,
        )
