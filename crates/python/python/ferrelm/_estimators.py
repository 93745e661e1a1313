"""The four estimators. scikit-learn reads their parameters from each one's own signature."""

from typing import Any

from ._tasks import Classifier, Regressor
from ._types import RandomState

_PARAMETERS = """
    Parameters
    ----------
    A parameter that is None is chosen from the rows, and reported in ``params_``.

    n_learners : the number of learners (NCELM).
    n_neurons : the hidden neurons of each learner.
    activation : "sigmoid", "tanh", "relu", "sine" or "gaussian", for every neuron.
    C : the weight of the errors; the ridge is 1 / C.
    coupling : the correlation penalty; 0 averages the learners, more fits them jointly (NCELM).
    lam : the same penalty as the paper's lambda, in place of ``coupling`` (NCELM).
    solver : "accelerated", or "picard" for the paper's iteration (NCELM).
    max_iter, tol : the most iterations, and the relative residual that ends them (NCELM).
    diagnose : whether to put the convergence theory in ``report_.diagnosis`` (NCELM).
    class_weight : "balanced", or a weight for each label (classifiers).
    effort : "fast", "normal" or "thorough"; trades time for accuracy.
    preset : "paper" takes what is not set from the NCELM paper, and not from the rows.
    precision : "f64" or "mixed".
    memory : the bytes that training may plan for.
    reduce : project the inputs on this many modes of their cross-covariance with the targets.
    resumable : whether ``fit`` keeps the sums that a later ``partial_fit`` needs.
    random_state : the seed; None draws one from numpy's global generator.
    n_jobs : the threads; None is ``OMP_NUM_THREADS`` or every core. It never changes a result.

    Attributes
    ----------
    params_ : the settings, given or chosen.
    report_ : a ``ConvergenceReport``.
    notes_ : what to know of the rows, such as that a column was left out or has wild values.
    feature_importances_, n_iter_, n_samples_seen_, n_features_in_, feature_names_in_, classes_ :
        as elsewhere in scikit-learn.
    """


class ELMClassifier(Classifier):
    __doc__ = "An extreme learning machine for classes: one hidden layer and one ridge solve.\n"
    __doc__ += _PARAMETERS
    _family = "elm"

    def __init__(
        self,
        *,
        n_neurons: int | None = None,
        activation: str | None = None,
        C: float | None = None,
        class_weight: str | dict[Any, float] | None = None,
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neurons = n_neurons
        self.activation = activation
        self.C = C
        self.class_weight = class_weight
        self.effort = effort
        self.preset = preset
        self.precision = precision
        self.memory = memory
        self.reduce = reduce
        self.resumable = resumable
        self.random_state = random_state
        self.n_jobs = n_jobs


class ELMRegressor(Regressor):
    __doc__ = "An extreme learning machine for numbers: one hidden layer and one ridge solve.\n"
    __doc__ += _PARAMETERS
    _family = "elm"

    def __init__(
        self,
        *,
        n_neurons: int | None = None,
        activation: str | None = None,
        C: float | None = None,
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neurons = n_neurons
        self.activation = activation
        self.C = C
        self.effort = effort
        self.preset = preset
        self.precision = precision
        self.memory = memory
        self.reduce = reduce
        self.resumable = resumable
        self.random_state = random_state
        self.n_jobs = n_jobs


class NCELMClassifier(Classifier):
    __doc__ = "An ensemble of ELMs with a negative correlation penalty, for classes.\n"
    __doc__ += _PARAMETERS
    _family = "ncelm"

    def __init__(
        self,
        *,
        n_learners: int | None = None,
        n_neurons: int | None = None,
        activation: str | None = None,
        C: float | None = None,
        coupling: float | None = None,
        lam: float | None = None,
        solver: str = "accelerated",
        max_iter: int = 1000,
        tol: float | None = None,
        diagnose: bool = False,
        class_weight: str | dict[Any, float] | None = None,
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_learners = n_learners
        self.n_neurons = n_neurons
        self.activation = activation
        self.C = C
        self.coupling = coupling
        self.lam = lam
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.diagnose = diagnose
        self.class_weight = class_weight
        self.effort = effort
        self.preset = preset
        self.precision = precision
        self.memory = memory
        self.reduce = reduce
        self.resumable = resumable
        self.random_state = random_state
        self.n_jobs = n_jobs


class NCELMRegressor(Regressor):
    __doc__ = "An ensemble of ELMs with a negative correlation penalty, for numbers.\n"
    __doc__ += _PARAMETERS
    _family = "ncelm"

    def __init__(
        self,
        *,
        n_learners: int | None = None,
        n_neurons: int | None = None,
        activation: str | None = None,
        C: float | None = None,
        coupling: float | None = None,
        lam: float | None = None,
        solver: str = "accelerated",
        max_iter: int = 1000,
        tol: float | None = None,
        diagnose: bool = False,
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_learners = n_learners
        self.n_neurons = n_neurons
        self.activation = activation
        self.C = C
        self.coupling = coupling
        self.lam = lam
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.diagnose = diagnose
        self.effort = effort
        self.preset = preset
        self.precision = precision
        self.memory = memory
        self.reduce = reduce
        self.resumable = resumable
        self.random_state = random_state
        self.n_jobs = n_jobs
