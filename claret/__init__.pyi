from .base.classifier import Classifier
from .base.comparison import Comparison, Correction, PairTest
from .base.component import Component, Parameter, create, linear, logarithmic, parameter
from .base.data import Array, Block, Samples, Split
from .base.predictions import Predictions
from .base.preprocessor import LearningPreprocessor, Preprocessor, SupervisedPreprocessor, Transform
from .base.source import Answer, BlockPrediction, DataSource
from .base.statistic import Statistic
from .base.storage import Archive, LoadFunctor, SaveFunctor
from .errors import Aborted, ClaretWarning, InputError, PluginError
from .registry import installed
from .report.writing import write_report
from .runtime.settings import Monitor, using
from .stats.logistic import fit_logistic
from .stats.manager import StatsDataManager
from .stats.rates import wilson_interval
from .stats.results import (
    AllPairsClassifierStats,
    Estimate,
    PairClassifierStats,
    SingleClassifierStats,
    SingleFoldStats,
)
from .stats.roc import auc
from .suite.classifier_manager import ClassifierManager
from .suite.contender import Contender
from .suite.data.opening import Data, from_arrays, open_data
from .suite.data.task import Task
from .suite.ensemble import Ensemble
from .suite.estimator import ClaretClassifier
from .suite.imputation import Imputation
from .suite.parameter_manager import ClassifierParameterManager
from .suite.preprocessor_manager import PreprocessorManager
from .suite.preprocessors import Identity, Scaling, Svd, Whitening
from .suite.results.compare import compare_studies
from .suite.study import Study
from .suite.suite_file import load_suite, suite_from, suite_path
from .suite.train_test_suite import TrainTestSuite
from .suite.training.fitting import Fit, Recipe, fit_classifier
from .suite.training.trained import TrainedClassifier
from .suite.tuned_step import tuned
from .suite.validation import Validation, validate

__all__ = [
    "Aborted",
    "AllPairsClassifierStats",
    "Answer",
    "Archive",
    "Array",
    "Block",
    "BlockPrediction",
    "ClaretClassifier",
    "ClaretWarning",
    "Classifier",
    "ClassifierManager",
    "ClassifierParameterManager",
    "Comparison",
    "Component",
    "Contender",
    "Correction",
    "Data",
    "DataSource",
    "Ensemble",
    "Estimate",
    "Fit",
    "Identity",
    "Imputation",
    "InputError",
    "LearningPreprocessor",
    "LoadFunctor",
    "Monitor",
    "PairClassifierStats",
    "PairTest",
    "Parameter",
    "PluginError",
    "Predictions",
    "Preprocessor",
    "PreprocessorManager",
    "Recipe",
    "Samples",
    "SaveFunctor",
    "Scaling",
    "SingleClassifierStats",
    "SingleFoldStats",
    "Split",
    "Statistic",
    "StatsDataManager",
    "Study",
    "SupervisedPreprocessor",
    "Svd",
    "Task",
    "TrainTestSuite",
    "TrainedClassifier",
    "Transform",
    "Validation",
    "Whitening",
    "auc",
    "compare_studies",
    "create",
    "fit_classifier",
    "fit_logistic",
    "from_arrays",
    "installed",
    "linear",
    "load_suite",
    "logarithmic",
    "open_data",
    "parameter",
    "suite_from",
    "suite_path",
    "tuned",
    "using",
    "validate",
    "wilson_interval",
    "write_report",
]
