"""Explaining a fitted estimator, scoring and watching it, and exporting it."""

import json
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _native, _pairing, _partners, _tables
from ._base import Learner
from ._common import threads, warn
from ._explanation import Explanation
from ._partners import Partners
from ._reader import Reader, Targets
from ._types import Floats, Path
from ._values import text, texts
from ._warnings import DriftWarning


class Understood(Learner):
    def _framed(self, X: Any, partners: Partners) -> tuple[Reader, Any, _native.Frame]:
        """The rows' reader, their table, and their native frame."""
        reader, table, known = self._table(X, partners)
        return reader, table, reader.frame(table, None, known)

    def explain(
        self,
        X: Any,
        *,
        output: Any = None,
        background: Any = None,
        exposure: Any = None,
        offset: Any = None,
        thorough: bool = False,
        fast: bool = False,
    ) -> Explanation:
        """Each row's prediction as a base plus a contribution of each column of X.

        ``output`` is the class whose probability is explained, or a target's name or position. By
        default it is the rarer of two classes, of more the predicted one, or the first target.
        The base is the mean prediction on 100 rows like those of training, or on up to 100 of
        ``background``. The contributions aim to be within 5% of their Shapley values, or with
        ``thorough`` 1.5%. With ``fast`` they come from the neurons alone, and can be far off.
        """
        check_is_fitted(self)
        encoder = self._reader.encoder
        columns = encoder.columns
        targets = [columns[place][0] for place in encoder.targets]
        is_position = np.issubdtype(type(output), np.integer) and not encoder.labels
        if is_position and -len(targets) <= output < len(targets):
            output = targets[output]
        if background is not None:
            background = self._framed(background, self._neutral())[2]
        reader, table, frame = self._framed(X, Partners(exposure=exposure, offset=offset))
        effort = "thorough" if thorough else "fast" if fast else "normal"
        name = None if output is None else text(output)
        found, ends, notes, caution = _native.explain(
            self._model, frame, background, name, effort, threads(self.n_jobs)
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

    def _to_score(
        self, X: Any, y: Any, partners: Partners, by: Any
    ) -> tuple[_native.Frame, tuple[Floats | None, tuple[str, list[str]] | None]]:
        """The rows with any targets; their weights, and the name and values of ``by``."""
        check_is_fitted(self)
        if isinstance(by, str):
            name, by = by, _tables.select(X, [by])[by]
            if name not in getattr(self, "feature_names_in_", []):
                X = X[[it for it in X.columns if it != name]]
        reader, table, known = self._table(X, partners)
        _pairing.check_rows(X, by=by, **partners.arrays())
        n_rows, targets, groups = table.shape[0], None, None
        if y is not None:
            if len(values := self._given_y(X, y, partners)) != n_rows:
                raise ValueError(f"X has {n_rows} rows, and y has {len(values)}")
            targets = self._actual(values)
        if by is not None:
            if np.shape(by) != (n_rows,):
                raise ValueError(f"by has the shape {np.shape(by)}, and X has {n_rows} rows")
            _, codes, levels = texts(by)
            groups = str(getattr(by, "name", None) or "by"), np.array([*levels, ""])[codes].tolist()
        weights = _partners.weights(partners.sample_weight, n_rows)
        return reader.frame(table, targets, known), (weights, groups)

    def _actual(self, y: Any) -> Targets:
        """The targets of rows that are scored."""
        return self._targets(y, None)[0]

    def evaluate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        by: Any = None,
        exposure: Any = None,
        offset: Any = None,
        positive: Any = None,
        threshold: float | None = None,
    ) -> dict[str, Any]:
        """All the scores, with their intervals and deciles, as ``ferrelm eval --json`` has them.

        ``by`` is a value for each row or a column's name, and adds the scores for each value.
        """
        partners = Partners(sample_weight, exposure=exposure, offset=offset)
        rows, scoring = self._to_score(X, y, partners, by)
        decision = None if positive is None else text(positive), threshold
        found = _native.evaluate(self._model, rows, scoring, decision, threads(self.n_jobs))
        return dict(json.loads(found))

    def drift(
        self, X: Any, reference: Any = None, *, exposure: Any = None, offset: Any = None
    ) -> dict[str, Any]:
        """How X differs from the training rows, or from ``reference``: ``ferrelm drift --json``.

        It has ``score_psi``, and ``columns``, a list with ``name``, ``psi`` and ``drifted``.
        """
        check_is_fitted(self)
        known = Partners(exposure=exposure, offset=offset)
        rows = self._framed(X, known)[2]
        other = None if reference is None else self._framed(reference, known)[2]
        return dict(json.loads(_native.drift(self._model, rows, other, threads(self.n_jobs))))

    def report(
        self,
        X: Any,
        y: Any = None,
        path: Path | None = None,
        *,
        sample_weight: Any = None,
        by: Any = None,
        exposure: Any = None,
        offset: Any = None,
        positive: Any = None,
        threshold: float | None = None,
    ) -> str:
        """One HTML page on how the model does on these rows, which it should not have seen.

        Without ``y`` it has no scores. It needs no other file and no network, and is written to
        ``path`` too, if that is given.
        """
        partners = Partners(sample_weight, exposure=exposure, offset=offset)
        rows, scoring = self._to_score(X, y, partners, by)
        decision = None if positive is None else text(positive), threshold
        return _native.report(self._model, rows, scoring, decision, path, threads(self.n_jobs))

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


class Tabled(Understood):
    def to_tables(self) -> Any:
        """The model as a pandas frame, with a line for each range or level of each ``term``.

        A row meets one line of each term, and their scores add up to what the first line names.
        """
        check_is_fitted(self)
        header, *lines = self._model.to_tables()
        tables = import_module("pandas").DataFrame(lines, columns=header)
        return tables.astype({"score": float})
