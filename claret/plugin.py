"""The framework's own components, registered as any plugin's are."""

from claret.hookspecs import Entry, Kind, hookimpl

CLARET_API = 1


@hookimpl
def claret_kinds() -> list[Kind]:
    return [
        Kind("classifier", "claret.base.classifier:Classifier", "Scores classes from features"),
        Kind("preprocessor", "claret.base.preprocessor:Preprocessor", "Makes features"),
        Kind("statistic", "claret.base.statistic:Statistic", "Judges held-out predictions"),
        Kind("pair-test", "claret.base.comparison:PairTest", "Compares two classifiers"),
        Kind("correction", "claret.base.comparison:Correction", "Adjusts for many comparisons"),
        Kind("source", "claret.base.source:DataSource", "Reads one kind of input"),
        Kind("image-format", "claret.io.images.image_format:ImageFormat", "Opens image files"),
        Kind("saver", "claret.base.storage:SaveFunctor", "Writes a storage format"),
        Kind("loader", "claret.base.storage:LoadFunctor", "Reads a storage format"),
        Kind("suite", None, "A packaged suite file"),
        Kind("command", None, "A click command"),
    ]


_COMPONENTS = {
    "classifier": [("ensemble", "suite.ensemble:Ensemble", "The mean of other classifiers")],
    "preprocessor": [
        ("impute", "suite.imputation:Imputation", "Fills in missing values"),
        ("identity", "suite.preprocessors:Identity", "Leaves the values as they are"),
        ("whitening", "suite.preprocessors:Whitening", "Zero mean and unit variance per channel"),
        ("svd", "suite.preprocessors:Svd", "Projects on the leading singular vectors"),
    ],
    "statistic": [
        ("auc", "stats.auc:Auc", "Area under the ROC curve"),
        ("recall", "stats.rates:Recall", "Sensitivity: the share of positives that are found"),
        ("specificity", "stats.rates:Specificity", "The share of negatives that are cleared"),
        ("precision", "stats.rates:Precision", "The share of positive calls that are right"),
        ("npv", "stats.rates:Npv", "The share of negative calls that are right"),
        ("balanced-accuracy", "stats.rates:BalancedAccuracy", "The mean of each class's recall"),
        ("f-score", "stats.rates:FScore", "Harmonic mean of precision and recall"),
        ("ccr", "stats.rates:Ccr", "Correct classification rate"),
        ("brier", "stats.brier:Brier", "Mean squared error of the probabilities"),
    ],
    "pair-test": [
        ("grandvalet", "stats.pairs.fold_tests:Grandvalet", "t test over correlated folds"),
        ("nadeau-bengio", "stats.pairs.fold_tests:NadeauBengio", "Corrected resampled t test"),
        ("mcnemar", "stats.pairs.mcnemar:McNemar", "McNemar's test, clustered by patient"),
        ("paired-auc", "stats.pairs.paired_tests:PairedAuc", "Paired, clustered test of two AUCs"),
        ("paired-bootstrap", "stats.pairs.paired_tests:PairedBootstrap", "Bootstrap over patients"),
    ],
    "correction": [
        ("holm", "stats.pairs.corrections:Holm", "Holm's step-down method"),
        ("hochberg", "stats.pairs.corrections:Hochberg", "Hochberg's step-up method"),
    ],
    "source": [("table", "io.tables.source:TableSource", "Tables, and folders of spectra")],
    "image-format": [
        ("tiff", "io.images.formats.tiff:Tiff", "TIFF, OME-TIFF and ImageJ's TIFF"),
        ("nifti", "io.images.formats.nifti:Nifti", "NIfTI"),
        ("picture", "io.images.formats.picture:Picture", "PNG, JPEG, BMP and the like"),
        ("hdf5", "io.images.formats.hdf5:Hdf5", "Arrays in HDF5"),
        ("ome-zarr", "io.images.formats.ome_zarr:OmeZarr", "OME-Zarr and Zarr arrays"),
        ("npy", "io.images.formats.arrays:Npy", "A NumPy array"),
        ("npz", "io.images.formats.arrays:Npz", "Several NumPy arrays"),
        ("matlab", "io.images.formats.arrays:Matlab", "MATLAB's variables"),
        ("dicom", "io.images.formats.dicom.format:Dicom", "DICOM series, SEG and RTSTRUCT"),
        ("nrrd", "io.images.formats.nrrd:Nrrd", "NRRD"),
        ("metaimage", "io.images.formats.metaimage:MetaImage", "MetaImage"),
        ("czi", "io.images.formats.czi:Czi", "Zeiss CZI"),
        ("nd2", "io.images.formats.nd2:Nd2", "Nikon ND2"),
        ("lif", "io.images.formats.lif:Lif", "Leica LIF"),
    ],
    "saver": [
        ("hdf5", "io.storage.hdf5:Hdf5Saver", "One HDF5 file"),
        ("zarr", "io.storage.zarr_store:ZarrSaver", "A Zarr folder"),
    ],
    "loader": [
        ("hdf5", "io.storage.hdf5:Hdf5Loader", "One HDF5 file"),
        ("zarr", "io.storage.zarr_store:ZarrLoader", "A Zarr folder"),
    ],
    "command": [
        ("train", "cli.train:train", "Tune, compare and refit classifiers on labeled data"),
        ("predict", "cli.predict:predict", "Apply a study to new data"),
        ("validate", "cli.validate:validate", "Score a finished study on new labeled data"),
        ("report", "cli.report:report", "Write a study's report"),
        ("share", "cli.share:share", "Copy a study without its patients' data, to pass on"),
        ("compare", "cli.compare:compare", "Rank classifiers over several studies"),
        ("suite", "cli.suite:suite", "Print a packaged suite, to edit and run"),
        ("plugins", "cli.plugins:plugins", "List, create and check plugins"),
    ],
}


@hookimpl
def claret_components() -> list[Entry]:
    return [
        Entry(kind, name, f"claret.{target}", summary)
        for kind, entries in _COMPONENTS.items()
        for name, target, summary in entries
    ]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "Comparison": "claret.base.comparison:Comparison",
        "Block": "claret.base.data:Block",
        "Samples": "claret.base.data:Samples",
        "Split": "claret.base.data:Split",
        "Predictions": "claret.base.predictions:Predictions",
        "Unavailable": "claret.io.storage.state:Unavailable",
        "Columns": "claret.io.tables.columns:Columns",
        "Transposition": "claret.io.tables.layouts.transposed:Transposition",
        "TrainingRange": "claret.io.tables.familiarity:TrainingRange",
        "AllPairsClassifierStats": "claret.stats.results:AllPairsClassifierStats",
        "Estimate": "claret.stats.results:Estimate",
        "PairClassifierStats": "claret.stats.results:PairClassifierStats",
        "SingleClassifierStats": "claret.stats.results:SingleClassifierStats",
        "SingleFoldStats": "claret.stats.results:SingleFoldStats",
        "Winner": "claret.stats.results:Winner",
        "Tuning": "claret.suite.parameter_manager:Tuning",
        "Filling": "claret.suite.imputation:Filling",
        "Projection": "claret.suite.preprocessors:Projection",
        "Scaling": "claret.suite.preprocessors:Scaling",
        "Sketch": "claret.suite.data.sketch:Sketch",
        "Biomarkers": "claret.suite.results.analyses:Biomarkers",
        "CovariateAnalysis": "claret.suite.results.analyses:CovariateAnalysis",
        "LearningPoint": "claret.suite.results.analyses:LearningPoint",
        "PermutationTest": "claret.suite.results.analyses:PermutationTest",
        "Subgroup": "claret.suite.results.analyses:Subgroup",
        "Channels": "claret.suite.results.records:Channels",
        "ClassifierResult": "claret.suite.results.records:ClassifierResult",
        "FinalModel": "claret.suite.results.records:FinalModel",
        "Pipeline": "claret.suite.results.records:Pipeline",
        "TaskResult": "claret.suite.results.records:TaskResult",
        "Reader": "claret.suite.study:Reader",
        "Study": "claret.suite.study:Study",
        "Calibration": "claret.suite.training.calibration:Calibration",
        "Fit": "claret.suite.training.fitting:Fit",
        "DecisionRule": "claret.suite.training.trained:DecisionRule",
        "TrainedClassifier": "claret.suite.training.trained:TrainedClassifier",
        "Verdict": "claret.stats.results:LimitCheck",
    }
