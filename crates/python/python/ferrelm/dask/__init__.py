"""Fit and predict on Dask arrays and frames.

Workers grow rules or add up sums. Only those and a bounded sample reach the client. Dask does all
scheduling and retries.
"""

try:
    import dask  # noqa: F401
except ImportError as error:
    raise ImportError("ferrelm.dask needs Dask: pip install 'ferrelm[dask]'") from error

from ._fit import fit
from ._predict import predict, predict_proba, transform

__all__ = ["fit", "predict", "predict_proba", "transform"]
