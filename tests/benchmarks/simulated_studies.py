"""Study designs, and one simulated study of a design through the product's fitting and statistics.

Four ridge classifiers each see their own channels. The channels of `a` and `b` have the same
distribution, so any difference between them is false. Those of `x` and `y` are noise.
"""

import attrs
import numpy as np

import claret
from claret.base.data import patient_weights
from claret.runtime import generator
from claret.stats.manager import HEADLINE, estimate
from claret.stats.selection import discounted, optimism
from claret.stats.verdict import against_best, survives_selection, training_factor
from claret.suite.data.fold_plan import FoldPlan
from claret.suite.data.task import Selection

CHANNELS, FOLDS, NEW_PATIENTS = 4, 4, 600
RECIPE = claret.Recipe(inner_folds=3)
RIDGE = claret.create("classifier", "ridge", penalty=10.0)
STATISTICS = {name: claret.create("statistic", name) for name in HEADLINE}


@attrs.frozen
class Design:
    patients: int
    rows: int = 1
    uneven: bool = False
    """Lognormal numbers of rows, with `rows` as their median."""
    by_voxel: bool = False
    prevalence: float = 0.5
    sites: int = 0
    test_patients: int = 0


def cohort(design, effect, patients, sites, rng):
    """Features of `a`, `b`, `x` and `y`, and each row's label, patient and site."""
    sizes = design.rows * rng.lognormal(0, 1.2 * design.uneven, patients)
    who = np.repeat(np.arange(patients), np.ceil(sizes).astype(int))
    site = np.arange(patients) % max(sites, 1)
    ill = rng.permutation(patients) < round(patients * design.prevalence)
    if sites:
        ill = (np.arange(patients) // sites + 0.5) * sites / patients < 0.25 + 0.5 * (site % 2)
    labels = ill[who]
    if design.by_voxel:
        shares = rng.beta(4 * design.prevalence, 4 - 4 * design.prevalence, patients)
        labels = rng.random(len(who)) < shares[who]
    features = rng.normal(size=(4, len(who), CHANNELS))
    features += 0.7 * rng.normal(size=(4, patients, CHANNELS))[:, who]
    if sites:
        features += 0.7 * rng.normal(size=(4, sites, CHANNELS))[:, site[who]]
    strength = rng.lognormal(0, 0.35, (2, patients, 1))[:, who]
    features[:2] += effect * labels[:, None] * strength * np.linspace(0, 1, CHANNELS)
    return features, labels.astype(int), who, site[who]


def samples_of(features, labels, patients):
    return claret.Samples(features, labels, patients, patient_weights(labels, patients), 2)


def draw(design, rng):
    """Each classifier's held-out predictions, and the true figures of `a` on new patients."""
    effect = rng.uniform(0.5, 1.5)
    parts = [cohort(design, effect, design.patients, design.sites, rng)]
    if design.test_patients:
        features, labels, who, site = cohort(design, effect, design.test_patients, 0, rng)
        parts.append((features, labels, who + design.patients, site))
    features = np.concatenate([part[0] for part in parts], axis=1)
    labels, who, site = (np.concatenate([part[n] for part in parts]) for n in (1, 2, 3))
    used, tested = np.ones(len(who), bool), who >= design.patients
    block = claret.Block(features[0], patients=who, folds=site if design.sites else None)
    plan = FoldPlan.of(block, Selection(("0", "1"), labels, used, ~used, ~used, ""), tested, FOLDS)

    def fitted(values, rows):
        samples = samples_of(values[rows], labels[rows], who[rows])
        return claret.fit_classifier(RIDGE, samples, RECIPE).trained

    def held_out(values, repeat):
        splits = [plan.split(fold, used, repeat) for fold in range(len(plan.fold_names))]
        folds = []
        for fold, split in enumerate(splits):
            model, rows = fitted(values, split.train), split.test
            truth = claret.Samples(values[rows], labels[rows], who[rows], used[rows], 2)
            folds.append(model.rule.predictions(model.scores(truth.features), truth, fold, 1))
        found = claret.Predictions.join(folds)
        found = found.take(np.argsort(np.concatenate([split.test for split in splits])))
        weights = patient_weights(found.labels, found.patients)
        return attrs.evolve(found, weights=weights, by_site=plan.by_site)

    predictions = {
        name: [held_out(values, repeat) for repeat in range(plan.repeats)]
        for name, values in zip("abxy", features, strict=True)
    }
    final = fitted(features[0], ~tested)
    count = NEW_PATIENTS if design.rows > 1 else 5 * NEW_PATIENTS
    new, labels, who, site = cohort(design, effect, count, 60 if design.sites else 0, rng)
    found = final.rule.predictions(final.scores(new[0]), samples_of(new[0], labels, who), 0, 1)
    found = attrs.evolve(found, folds=site, by_site=plan.by_site)
    return predictions, {name: each.compute(found) for name, each in STATISTICS.items()}


def judge(design, predictions, truth):
    """Whether the study erred in each way, and whether each test found that `a` beats `x`."""
    auc, rng = STATISTICS["auc"], generator("judge")
    values = {n: np.mean([auc.compute(each) for each in p]) for n, p in predictions.items()}
    factor = training_factor(design.test_patients or design.patients, design.patients)

    def differ(*names):
        best, some = max(names, key=values.get), {name: values[name] for name in names}
        tests = against_best(predictions, some, best, auc, factor, rng)
        return any(test.p_adjusted < 0.05 for test in tests)

    noise, best = {name: predictions[name] for name in "xy"}, max("xy", key=values.get)
    claimed = survives_selection(noise, area := estimate(auc, noise[best], rng), best, rng)
    if claimed:
        gain = optimism(noise, best, auc, {"auc": auc}, rng)["auc"]
        claimed = discounted(area, gain).interval[0] > 0.5
    found = {
        "false difference": differ("a", "b"),
        "false difference on noise": differ("x", "y"),
        "claim on noise": claimed,
        "power": differ("a", "x"),
    }
    winner = max(values, key=values.get)
    tests = against_best(predictions, values, winner, auc, factor, rng)
    found["power among four"] = any(test.b == "x" and test.p_adjusted < 0.05 for test in tests)
    if not design.test_patients:
        first = {name: repeats[0] for name, repeats in predictions.items()}
        table = claret.StatsDataManager(first, auc).pairs([], "holm")
        alone, among = table.between("a", "x", "auc"), table.between(winner, "x", "auc")
        found["Grandvalet's power"] = alone.comparison.p < 0.05
        found["Grandvalet's among four"] = winner != "x" and among.p_adjusted < 0.05
    for name, statistic in STATISTICS.items():
        if interval := estimate(statistic, predictions["a"], rng).interval:
            found[f"covers {name}"] = interval[0] <= truth[name] <= interval[1]
    return found
