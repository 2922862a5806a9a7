import numpy as np
import pandas as pd
import pytest
from scipy import stats

from claret.stats import roc
from claret.stats.pairs import mcnemar


@pytest.mark.parametrize(
    ("name", "published"), [("thyroids", (4.5, 2.32, 2.86)), ("psychiatry", (11.85, 7.542, 7.19))]
)
def test_mcnemar(real_data, name, published):
    table = pd.read_csv(real_data / "statistics" / f"mcnemar_{name}.csv")
    b, c, rows = table.b.values, table.c.values, table[["a", "b", "c", "d"]].sum(axis=1).values
    ours = mcnemar.plain(b, c), mcnemar.durkalski(b, c, rows), mcnemar.obuchowski(b, c)
    assert ours == pytest.approx(published, abs=0.006)


def test_clustered_aucs_of_obuchowski_1997(real_data):
    table = pd.read_csv(real_data / "statistics" / "auc_obuchowski1997.csv")
    ill, patients = table.disease.values == 1, table.patient.factorize()[0]
    readers = [table.reader1.values, table.reader2.values]
    areas = [roc.auc(scores, ill) for scores in readers]
    first, second = (roc.Influence.of(scores, ill, patients) for scores in readers)
    assert areas == pytest.approx([0.9837, 0.9852], abs=5e-5)
    assert np.sqrt([first.variance(), second.variance()]) == pytest.approx(
        [0.0108, 0.0097], abs=5e-5
    )
    z = (areas[0] - areas[1]) / np.sqrt((first - second).variance())
    assert 2 * stats.norm.sf(abs(z)) == pytest.approx(0.8271, abs=5e-4)
