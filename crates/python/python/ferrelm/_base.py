"""Fitting, updating, predicting and saving, for classes and numbers alike."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _pairing, _partners, _reader, _tables
from ._common import all_or_nothing, options, threads, warn
from ._partners import Known, Partners
from ._reader import Reader, Targets
from ._record import model_for, record_of, restore
from ._report import complaint, report_of
from ._types import Cells, Floats, Path, Rows
from ._warnings import DriftWarning

if TYPE_CHECKING:
    from typing_extensions import Self

Method = TypeVar("Method", bound=Callable[..., Any])


class _IfResumable:
    """Hides a method on a model that could only start again, as scikit-learn's tools expect.

    Unlike ``available_if``, it puts the reason in the error that the user sees.
    """

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, learner: "Learner | None", owner: type | None = None) -> Any:
        if learner is not None and hasattr(learner, "_model"):
            try:
                learner._model.check_update()
            except ValueError as error:
                raise AttributeError(f"there is no partial_fit, since {error}") from None
        return self.method.__get__(learner, owner)


def if_resumable(method: Method) -> Method:
    return cast(Method, _IfResumable(method))


class Learner(BaseEstimator):
    """A model of a table. Subclasses give the parameters and the kind of target."""

    _family: ClassVar[str]
    # With metadata routing, groups that are meant for a splitter need no word about them here.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False, "time": False}
    #: Whether it predicts for partitions, which need not each be spread as the whole is.
    _sees_partitions = False
    n_jobs: int | None
    memory: int | None
    forget: float | None = None

    def _keep(self, parameters: dict[str, Any]) -> None:
        """Stores the arguments of a constructor."""
        for name, value in parameters.items():
            if name != "self":
                setattr(self, name, value)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _check_y(self, y: Any) -> Any:
        """The targets as an array."""
        raise NotImplementedError

    def _learn_targets(self, y: Any, values: Any, classes: Any) -> list[str]:
        """Notes what the targets are, and gives a name for each."""
        raise NotImplementedError

    def _targets(self, y: Any, weights: Floats | None) -> tuple[Targets, Floats | None]:
        raise NotImplementedError

    def _options(self) -> dict[str, Any]:
        return options(self) | {"model": self._family}

    def _labelled(self, y: Any, n_rows: int, partners: Partners) -> tuple[Targets, Floats | None]:
        """The targets and weights of the rows."""
        if len(y) != n_rows:
            raise ValueError(f"X has {n_rows} rows, and y has {len(y)}")
        return self._targets(y, _partners.weights(partners.sample_weight, n_rows))

    def _given_y(self, X: Any, y: Any, partners: Partners) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        if type(X) is not np.ndarray:
            _pairing.check_rows(X, y=y, **partners.arrays())
        return self._check_y(y)

    def _start(
        self,
        X: Any,
        y: Any,
        partners: Partners,
        settings: dict[str, Any],
        classes: Any = None,
    ) -> Rows:
        """Learns the columns and the targets of a first table."""
        self._target_names: list[str] | None = None
        table, values = _tables.as_table(X), self._given_y(X, y, partners)
        validate_data(self, X if hasattr(X, "columns") else table, skip_check_array=True)
        partners, n_rows = partners.within(table), table.shape[0]
        names = self._learn_targets(y, values, classes)
        targets, weights = self._labelled(values, n_rows, partners)
        if weights is not None and not weights.any():
            raise ValueError("every sample weight is zero")
        n_threads = threads(self.n_jobs)
        self._reader, cells = _reader.first(table, targets, names, partners, settings, n_threads)
        self._by_name = False
        groups = _partners.groups(partners.groups, n_rows)
        return cells, weights, groups, _partners.times(partners.time, n_rows)

    def _more_rows(self, X: Any, y: Any, partners: Partners, min_rows: int = 1) -> Rows:
        reader, table, known = self._table(X, partners, min_rows)
        values = self._given_y(X, y, partners)
        targets, weights = self._labelled(values, table.shape[0], partners)
        cells: Cells = reader.cells(table, targets, known)
        return cells, weights, _partners.groups(partners.groups, table.shape[0]), None

    def _table(self, X: Any, partners: Partners, min_rows: int = 1) -> tuple[Reader, Any, Known]:
        """Further rows, checked against the columns of the first; their reader and known parts."""
        reader, has_names, known = (
            self._reader,
            hasattr(self, "feature_names_in_"),
            partners.known(),
        )
        if known:
            _pairing.check_rows(X, **partners.arrays())
            known |= {k: _tables.select(X, [v])[v] for k, v in known.items() if isinstance(v, str)}
        if has_names and (given := _tables.column_names(X)):
            columns, names = reader.encoder.columns, self.feature_names_in_.tolist()
            roles = [columns[place][1] for place in reader.places]
            unknown = {role: at for role, at in reader.encoder.known.items() if role not in known}
            needed = [j for j, role in enumerate(roles) if role == "input" or role in unknown]
            optional = {
                names[j] for j, role in enumerate(roles) if role in ("group", "exposure", "offset")
            }
            lacks_optional = given != names and given == [
                n for n in names if n in given or n not in optional
            ]
            if self._by_name or lacks_optional:
                found = {role: columns[place][0] for role, place in unknown.items()}
                known |= {role: X[name] for role, name in found.items() if name in given}
                table = _tables.as_table(_tables.select(X, [names[j] for j in needed]), min_rows)
                return replace(reader, places=[reader.places[j] for j in needed]), table, known
        table = _tables.as_table(X, min_rows)
        if type(X) is not np.ndarray or has_names or table.shape[1] != self.n_features_in_:
            seen = X if hasattr(X, "columns") else table
            validate_data(self, seen, reset=False, skip_check_array=True)
        return reader, table, known

    def _noted(self, model: _native.Model, findings: str) -> _native.Model:
        """Takes what a first fit has found."""
        found = json.loads(findings)
        self.notes_: list[str] = []
        self._saved_notes: list[str] = []
        self._add_notes(found["notes"])
        self.held_out_: dict[str, float | None] | None = found["held_out"]
        return model

    def _add_notes(self, notes: list[tuple[str, bool]]) -> None:
        harmless = [note for note, quotes_a_cell in notes if not quotes_a_cell]
        self._saved_notes = self._saved_notes + harmless
        self.notes_ = self.notes_ + [note for note, _ in notes]

    def __copy__(self) -> "Self":
        twin: Self = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        if hasattr(self, "_model"):
            twin._model = self._model.copy()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"notes_": self._saved_notes} if "notes_" in state else state

    def _adopt(self, model: _native.Model, *, quiet: bool = False) -> "Self":
        description = json.loads(model.describe())
        self._model = model
        self.params_: dict[str, Any] = description["params"]
        self.ensemble_: list[dict[str, Any]] = description["ensemble"]
        self.report_ = report_of(description)
        self.n_iter_ = max(self.report_.iterations, 1)
        self.n_samples_seen_: int = description["rows"]
        roles = np.array([role for _, role in self._reader.encoder.columns])
        shares = np.zeros(len(roles))
        shares[roles == "input"] = description["importances"]
        self.feature_importances_ = shares[self._reader.places]
        if not quiet and description["missed_tolerance"]:
            warn(complaint(self.report_), ConvergenceWarning)
        return self

    def _fit(self, X: Any, y: Any, partners: Partners, classes: Any = None, **more: Any) -> "Self":
        with all_or_nothing(self):
            settings = self._options() | more
            rows = self._start(X, y, partners, settings, classes)
            fit = _native.Model.fit(settings, self._reader.encoder, rows, threads(self.n_jobs))
            return self._adopt(self._noted(*fit))

    def _partial_fit(self, X: Any, y: Any, partners: Partners, classes: Any = None) -> "Self":
        with all_or_nothing(self):
            if not hasattr(self, "_model"):
                return self._fit(X, y, partners, classes, resumable=True)
            rows = self._more_rows(X, y, partners)
            if _native.learn_row(self._model, rows, self.forget):
                self.n_samples_seen_ += 1
                return self
            return self._resume(self, rows, update=True)

    def _resume(self, other: "Learner", rows: Rows, *, update: bool) -> "Self":
        settings = {name: getattr(self, name, None) for name in ("resumable", "forget", "memory")}
        n_threads = threads(self.n_jobs)
        model, surprises, notes = _native.resume(other._model, settings, rows, update, n_threads)
        _warn_of(surprises)
        self._add_notes([note for note in notes if note[0] not in self.notes_])
        return self._adopt(model)

    def _fit_like(self, other: "Self", X: Any, y: Any, partners: Partners) -> "Self":
        check_is_fitted(other)
        if type(other) is not type(self):
            raise TypeError(f"{type(self).__name__} cannot be fitted like {type(other).__name__}")
        with all_or_nothing(self):
            self.__dict__.update(vars(other) | self.get_params(deep=False))
            if not hasattr(other, "feature_names_in_"):
                self.__dict__.pop("feature_names_in_", None)
            self.held_out_ = None
            return self._resume(other, self._more_rows(X, y, partners), update=False)

    def _apply(self, what: str, X: Any, partners: Partners, **how: Any) -> Floats:
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        reader, table, known = self._table(X, partners)
        inputs = reader.inputs(table, known)
        outputs, notes = self._model.apply(what, inputs, threads(self.n_jobs), **how)
        _warn_of([note for note, is_shift in notes if not (is_shift and self._sees_partitions)])
        return outputs

    def raw_scores(self, X: Any) -> Floats:
        """The ensemble's output before rescaling and calibration: a column for each output."""
        return self._apply("scores", X, self._neutral())

    def hidden(self, X: Any) -> Floats:
        """The outputs of the hidden neurons, learner after learner."""
        return self._apply("hidden", X, self._neutral())

    def _neutral(self) -> Partners:
        check_is_fitted(self)
        return Partners(**self._reader.neutral())

    def _disclose(self) -> None:
        if disclosure := self._model.disclosure:
            warn(disclosure, UserWarning)

    def save(self, path: Path) -> None:
        """Write the model file that the command line and ``ferrelm.load`` read."""
        check_is_fitted(self)
        self._model.save(path, record_of(self))
        self._disclose()

    @classmethod
    def load(cls, path: Path) -> "Self":
        """Read a model file that holds this kind of model."""
        return cast("Self", restore(cls(), model_for(cls, path)))


def _warn_of(notes: list[str]) -> None:
    for note in notes:
        warn(note, DriftWarning)
