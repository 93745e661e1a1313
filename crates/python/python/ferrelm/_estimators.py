"""The estimators. scikit-learn reads their parameters from each one's own signature."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._insight import Tabled
from ._resumable import ResumableClassifier, ResumableRegressor
from ._tasks import Classifier, Regressor
from ._types import Columns, RandomState

Directions = Mapping[str, int] | Sequence[int] | None

_PARAMETERS = """
    Parameters
    ----------
    A parameter that is None is chosen from the rows, and reported in ``params_``.

    n_learners : the number of learners (NCELM).
    n_neurons : the hidden neurons of each learner; for a kernel ELM, the most centres.
    activation : "sigmoid", "tanh", "relu", "sine", "gaussian" or "identity", for every neuron.
    C : the weight of the errors; the ridge is 1 / C.
    coupling : the correlation penalty; 0 averages the learners, more fits them jointly (NCELM).
    lam : the same penalty as the paper's lambda, in place of ``coupling`` (NCELM).
    solver : "accelerated", or "picard" for the paper's iteration (NCELM).
    max_iter, tol : the most iterations, and the relative residual that ends them (NCELM).
    diagnose : whether to put the convergence theory in ``report_.diagnosis`` (NCELM).
    parts : "both", "rules" or "smooth": the neurons of the automatic model (NCELM).
    time_limit : ends the fit near so many seconds, with the best model so far (NCELM, additive).
    monotonic_cst : 1 where the prediction, or the probability of ``classes_[1]``, must never fall
        as a column rises, -1 where it must never rise, or 0: for each column, or a dict by name
        (NCELM, additive).
    special : codes among numbers, such as -7; each is a level of its own (NCELM, additive).
    pairs : the most tables of two columns (additive).
    class_weight : "balanced", or a weight for each label (classifiers).
    loss : "auto", "squared", "logistic" (classifiers), or "poisson" and "tweedie" (regressors).
    effort : "fast", "normal" or "thorough"; trades time for accuracy.
    preset : "paper" takes what is not set from the NCELM paper, and not from the rows.
    precision : "f64" or "mixed".
    memory : the bytes that training may plan for.
    reduce : project the inputs on this many modes of their cross-covariance with the targets.
    resumable : whether ``fit`` keeps the sums of its rows, which makes ``partial_fit`` exact.
    forget : each row fades the earlier ones by this factor, such as 0.999; implies ``resumable``.
    categorical, numeric, text : columns of X, by name or position, to take as categories, to keep
        as numbers even if they look like an index, and to read as free text.
    max_levels : the most levels of a category to keep apart.
    random_state : the seed; None draws one from numpy's global generator.
    n_jobs : the threads, which never change a result; None is the ``n_jobs`` of joblib's
        ``parallel_config``, or ``OMP_NUM_THREADS``, or every core.

    Attributes
    ----------
    params_ : the settings, given or chosen.
    ensemble_ : the name, share, held-out loss and seconds of each learner that has a share.
    report_ : a ``ConvergenceReport``.
    held_out_ : the scores on training rows that the scored model had not seen, or None.
    notes_ : what to know of the rows, such as that a column was left out or has wild values.
    feature_importances_, n_iter_, n_samples_seen_, n_features_in_, feature_names_in_, classes_ :
        as elsewhere in scikit-learn.
    """


class ELMClassifier(ResumableClassifier):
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
        loss: str = "auto",
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        forget: float | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class ELMRegressor(ResumableRegressor):
    __doc__ = "An extreme learning machine for numbers: one hidden layer and one ridge solve.\n"
    __doc__ += _PARAMETERS
    _family = "elm"

    def __init__(
        self,
        *,
        n_neurons: int | None = None,
        activation: str | None = None,
        C: float | None = None,
        loss: str = "auto",
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        forget: float | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class NCELMClassifier(ResumableClassifier):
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
        max_iter: int | None = None,
        tol: float | None = None,
        diagnose: bool = False,
        parts: str | None = None,
        time_limit: float | None = None,
        monotonic_cst: Directions = None,
        special: Sequence[float] | None = None,
        class_weight: str | dict[Any, float] | None = None,
        loss: str = "auto",
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        forget: float | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class NCELMRegressor(ResumableRegressor):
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
        max_iter: int | None = None,
        tol: float | None = None,
        diagnose: bool = False,
        parts: str | None = None,
        time_limit: float | None = None,
        monotonic_cst: Directions = None,
        special: Sequence[float] | None = None,
        loss: str = "auto",
        effort: str = "normal",
        preset: str | None = None,
        precision: str | None = None,
        memory: int | None = None,
        reduce: int | None = None,
        resumable: bool = False,
        forget: float | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class KernelELMClassifier(Classifier):
    __doc__ = "A kernel ELM for classes: exact on small tables, and on centres for large ones.\n"
    __doc__ += _PARAMETERS
    _family = "kernel"

    def __init__(
        self,
        *,
        n_neurons: int | None = None,
        C: float | None = None,
        class_weight: str | dict[Any, float] | None = None,
        loss: str = "auto",
        effort: str = "normal",
        memory: int | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class KernelELMRegressor(Regressor):
    __doc__ = "A kernel ELM for numbers: exact on small tables, and on centres for large ones.\n"
    __doc__ += _PARAMETERS
    _family = "kernel"

    def __init__(
        self,
        *,
        n_neurons: int | None = None,
        C: float | None = None,
        loss: str = "auto",
        effort: str = "normal",
        memory: int | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class AdditiveClassifier(Classifier, Tabled):
    __doc__ = "A table of scores for each column, and for a few pairs, which add up to log odds.\n"
    __doc__ += _PARAMETERS
    _family = "additive"

    def __init__(
        self,
        *,
        pairs: int = 0,
        monotonic_cst: Directions = None,
        special: Sequence[float] | None = None,
        time_limit: float | None = None,
        class_weight: str | dict[Any, float] | None = None,
        loss: str = "auto",
        effort: str = "normal",
        memory: int | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class AdditiveRegressor(Regressor, Tabled):
    __doc__ = "A table of scores for each column, and for a few pairs, which add up to a number.\n"
    __doc__ += _PARAMETERS
    _family = "additive"

    def __init__(
        self,
        *,
        pairs: int = 0,
        monotonic_cst: Directions = None,
        special: Sequence[float] | None = None,
        time_limit: float | None = None,
        loss: str = "auto",
        effort: str = "normal",
        memory: int | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        text: Columns = None,
        max_levels: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())
