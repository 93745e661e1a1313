"""Explaining a fitted estimator, reporting on it, and exporting it."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _native, _pairing
from ._base import Learner
from ._common import threads, warn
from ._explanation import Explanation
from ._partners import Partners
from ._reader import Reader
from ._types import Path
from ._values import text
from ._warnings import DriftWarning


class Understood(Learner):
    def _framed(self, X: Any, exposure: Any) -> tuple[Reader, Any, _native.Frame]:
        """The rows' reader, their table, and their native frame."""
        reader, table, exposure = self._table(X, exposure)
        return reader, table, reader.frame(table, None, exposure)

    def explain(
        self,
        X: Any,
        *,
        output: Any = None,
        background: Any = None,
        exposure: Any = None,
        thorough: bool = False,
    ) -> Explanation:
        """Each row's prediction as a base plus a contribution of each column of X.

        ``output`` is the class whose probability is explained, or a target's name or position. By
        default it is the rarer of two classes, of more the predicted one, or the first target.
        The base is the mean prediction on 100 rows like those of training, or on up to 100 of
        ``background``. With ``thorough``, every neuron is compared with every one of them.
        """
        check_is_fitted(self)
        if exposure is not None:
            _pairing.check_rows(X, exposure=exposure)
        encoder = self._reader.encoder
        columns = encoder.columns
        targets = [columns[place][0] for place in encoder.targets]
        is_position = np.issubdtype(type(output), np.integer) and not encoder.labels
        if is_position and -len(targets) <= output < len(targets):
            output = targets[output]
        if background is not None:
            background = self._framed(background, None if encoder.exposure is None else 1.0)[2]
        reader, table, frame = self._framed(X, exposure)
        name = None if output is None else text(output)
        found, ends, notes, caution = _native.explain(
            self._model, frame, background, name, thorough, threads(self.n_jobs)
        )
        for note in notes:
            warn(note, DriftWarning)
        if caution:
            warn(f"{caution}; for real ones, pass background=", UserWarning)
        values = np.zeros((len(found), len(columns)))
        values[:, [role == "input" for _, role in columns]] = found
        return Explanation(
            values=values[:, reader.places],
            base_values=ends[:, 0],
            total=ends[:, 1],
            outputs=getattr(self, "classes_", np.array(targets))[ends[:, 2].astype(np.intp)],
            feature_names=[columns[place][0] for place in reader.places],
            data=table,
        )

    def report(
        self,
        X: Any,
        y: Any,
        path: Path | None = None,
        *,
        exposure: Any = None,
        positive: Any = None,
        threshold: float | None = None,
    ) -> str:
        """One HTML page on how the model does on these rows, which it should not have seen.

        It needs no other file and no network. It is written to ``path`` too, if that is given.
        """
        check_is_fitted(self)
        partners = Partners(exposure=exposure)
        reader, table, exposure = self._table(X, exposure)
        targets, _ = self._labelled(self._given_y(X, y, partners), table.shape[0], partners)
        rows = reader.frame(table, targets, exposure)
        decision = None if positive is None else text(positive), threshold
        return _native.report(self._model, rows, decision, path, threads(self.n_jobs))

    def to_onnx(
        self, path: Path | None = None, *, positive: Any = None, threshold: float | None = None
    ) -> bytes:
        """The model as an ONNX file that reads the raw columns. It is written to any ``path`` too.

        Each column is an input of shape [rows, 1] under its name, or as ``column_1`` and so on:
        doubles with NaN for missing, strings with "" for missing, and dates in seconds since 1970.
        Dates that training had as numbers, such as 20240131, are given as those.
        The outputs are ``prediction``, or ``label`` and ``probabilities``.
        """
        check_is_fitted(self)
        decision = None if positive is None else text(positive), threshold
        self._disclose()
        return _native.to_onnx(self._model, decision, path)
