"""What all the estimators share."""

import inspect
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from joblib import cpu_count
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

#: Kept beside the estimators, which must stay fit to copy and to pickle.
_LOCKS: WeakKeyDictionary[BaseEstimator, Any] = WeakKeyDictionary()


def threads(n_jobs: Any) -> int:
    """The size of the thread pool; 0 is every core."""
    if n_jobs is None:
        n_jobs = get_active_backend()[1]
    if n_jobs is None:
        # joblib and Dask set this in their workers, so that pools do not fight for the cores.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() else 0
    if not isinstance(n_jobs, Integral) or int(n_jobs) == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, found {n_jobs!r}")
    count = int(n_jobs)
    if count > 0:
        return count
    return 0 if count == -1 else max(int(cpu_count()) + 1 + count, 1)


def options(estimator: BaseEstimator) -> dict[str, Any]:
    """The parameters, with an integer seed. It means what `--seed` does on the command line."""
    found: dict[str, Any] = estimator.get_params(deep=False)
    if not isinstance(found["random_state"], Integral):
        source = check_random_state(found["random_state"])
        found["random_state"] = int(source.randint(np.iinfo(np.int32).max))
    return found


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("ferrelm."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def all_or_nothing(estimator: BaseEstimator) -> Iterator[None]:
    """Lets one thread fit the estimator at a time, and leaves it as it was if that fit fails."""
    with _LOCKS.setdefault(estimator, threading.RLock()):
        before = dict(vars(estimator))
        try:
            yield
        except BaseException:
            vars(estimator).update(before)
            for name in vars(estimator).keys() - before.keys():
                del vars(estimator)[name]
            raise
