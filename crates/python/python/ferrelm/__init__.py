"""Learning without backpropagation: scikit-learn estimators over the ferrelm crates."""

from ._estimators import ELMClassifier, ELMRegressor, NCELMClassifier, NCELMRegressor
from ._load import load
from ._native import VERSION
from ._report import ConvergenceReport
from ._svd import CrossSVD

__version__ = VERSION
__all__ = [
    "ConvergenceReport",
    "CrossSVD",
    "ELMClassifier",
    "ELMRegressor",
    "NCELMClassifier",
    "NCELMRegressor",
    "load",
]
