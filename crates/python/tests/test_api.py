"""The public names, arguments, defaults and fitted attributes are promised to stay.

After adding one, record it with ``FERRELM_PIN=interface``. That never removes a promise.
"""

import dataclasses
import inspect
import os
from pathlib import Path

import numpy as np
import pandas as pd

import ferrelm
import ferrelm.dask

PROMISED = Path(__file__).with_name("promised.txt")


def arguments(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [p.name for p in parameters if p.default is p.empty]
    yield f"{name}({', '.join(required)})"
    for position, p in enumerate(parameters):
        if p.default is not p.empty:
            place = "keyword" if p.kind is p.KEYWORD_ONLY else f"argument {position + 1}"
            yield f"{name}: {place} {p.name}={p.default!r}"


def members(name, kind):
    yield from arguments(name, kind)
    X = pd.DataFrame(np.eye(4).repeat(5, axis=0), columns=list("abcd"))
    unfitted, fitted = kind(), kind().fit(X, np.arange(20) // 5)
    for member in dir(kind):
        method = getattr(unfitted, member, None)
        if member[0] != "_" and getattr(method, "__module__", "").startswith("ferrelm"):
            yield from arguments(f"{name}.{member}", method)
    yield from (f"{name}.{key}" for key in vars(fitted) if key[0] != "_" and key[-1] == "_")
    # A fit has one of these two, whichever was given or chosen.
    keys = set(getattr(fitted, "params_", ())) - {"lambda", "coupling"}
    yield from (f"{name}.params_[{key!r}]" for key in keys)


def interface():
    for module in (ferrelm, ferrelm.dask):
        for short in module.__all__:
            name, item = f"{module.__name__}.{short}", getattr(module, short)
            if dataclasses.is_dataclass(item):
                yield from (f"{name}.{field.name}" for field in dataclasses.fields(item))
            elif inspect.isclass(item) and issubclass(item, Warning):
                yield name
            else:
                yield from (members if inspect.isclass(item) else arguments)(name, item)


def test_nothing_promised_is_removed_or_changed_and_all_that_is_public_is_promised():
    found = set(interface())
    if os.environ.get("FERRELM_PIN") == "interface":
        lines = sorted(found.union(PROMISED.read_text().splitlines()))
        PROMISED.write_text("\n".join(lines) + "\n")
    promised = set(PROMISED.read_text().splitlines())
    assert sorted(promised - found) == [], "removed or changed"
    assert sorted(found - promised) == [], "new: record them with FERRELM_PIN=interface"


def test_everything_public_is_documented():
    for line in interface():
        if line.endswith(")"):
            item = ferrelm
            for name in line.partition("(")[0].split(".")[1:]:
                item = getattr(item, name)
            assert inspect.getdoc(item), line
