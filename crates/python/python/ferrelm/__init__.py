"""Learning without backpropagation: scikit-learn estimators over the ferrelm crates."""

from ._estimators import (
    AdditiveClassifier,
    AdditiveRegressor,
    ELMClassifier,
    ELMRegressor,
    KernelELMClassifier,
    KernelELMRegressor,
    NCELMClassifier,
    NCELMRegressor,
)
from ._explanation import Explanation
from ._load import load
from ._native import VERSION
from ._report import ConvergenceReport
from ._svd import CrossSVD
from ._warnings import DriftWarning, PairingWarning

__version__ = VERSION
__all__ = [
    "AdditiveClassifier",
    "AdditiveRegressor",
    "ConvergenceReport",
    "CrossSVD",
    "DriftWarning",
    "ELMClassifier",
    "ELMRegressor",
    "Explanation",
    "KernelELMClassifier",
    "KernelELMRegressor",
    "NCELMClassifier",
    "NCELMRegressor",
    "PairingWarning",
    "load",
]
