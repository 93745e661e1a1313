"""Fits on a cluster of worker processes, against fits of the same layers on one machine."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import ferrelm.dask
from ferrelm import CrossSVD, ELMClassifier, ELMRegressor, NCELMClassifier, NCELMRegressor

EXACT = {"coupling": 2.0, "tol": 1e-11}
#: With this memory the ensemble has no cross-Gram, so every iteration is a round.
WIDE = {"n_learners": 3, "n_neurons": 12, "memory": 1000, **EXACT}
UNEVEN = (0, 1, 140, 0, 7, 100, 52, 0)


@pytest.fixture(scope="module", autouse=True)
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    # The scheduler serves HTTP even without a dashboard: on any free port, not on 8787.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **local
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def cut(array, lengths=UNEVEN):
    return da.from_array(array, chunks=(lengths, *array.shape[1:]))


def outputs(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


def assert_same_as_on_one_machine(model, X, y, sample_weight=None):
    here = (
        type(model)(class_weight=model.class_weight)
        if hasattr(model, "classes_")
        else type(model)()
    )
    here.fit_like(model, X, y, sample_weight)
    assert_allclose(outputs(model, X), outputs(here, X), rtol=0, atol=1e-8)
    assert_allclose(model.raw_scores(X), here.raw_scores(X), rtol=0, atol=1e-8)
    assert model.n_samples_seen_ == len(X)


def test_the_workers_are_other_processes_that_listen_only_on_this_machine(client):
    workers = set(client.run(os.getpid).values())
    assert len(workers - {os.getpid()}) == 2
    sockets = [s for pid in (*workers, os.getpid()) for s in psutil.Process(pid).net_connections()]
    assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "model",
    [
        ELMClassifier(),
        NCELMClassifier(tol=1e-11, resumable=True),
        NCELMClassifier(n_learners=3, n_neurons=12, class_weight="balanced", **EXACT),
        NCELMClassifier(**WIDE),
    ],
    ids=["elm", "automatic", "balanced", "wide"],
)
def test_uneven_empty_and_label_sorted_partitions(model, labelled):
    X, y = (side[np.argsort(labelled[1])] for side in labelled)
    ferrelm.dask.fit(model, cut(X), cut(y), sample_rows=150)
    assert model.classes_.tolist() == ["high", "low", "middle"]
    assert_same_as_on_one_machine(model, X, y)


@pytest.mark.parametrize("model", [ELMRegressor(n_neurons=30), NCELMRegressor(**WIDE)], ids=str)
def test_weights_several_targets_and_other_chunks(model, curved):
    X, Y = curved[0], np.column_stack([curved[1], curved[0][:, 3] * 100])
    weights = np.random.default_rng(0).integers(0, 3, 300)
    ferrelm.dask.fit(model, da.from_array(X, (110, 3)), cut(Y), weights, sample_rows=100)
    assert_same_as_on_one_machine(model, X, Y, weights)


def test_rows_that_all_fit_in_the_sample_give_the_model_of_plain_fit(curved):
    X, y = curved
    here = NCELMRegressor(precision="f64", tol=1e-11).fit(X, y)
    there = ferrelm.dask.fit(NCELMRegressor(tol=1e-11), cut(X), cut(y))
    assert_allclose(there.predict(X), here.predict(X), rtol=0, atol=1e-8)


def sorted_by_class(n_rows):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-1, 1, (n_rows, 3)), columns=list("abc"))
    X["shop"] = random.choice(list("pqrs"), n_rows)
    odds = 4 * np.sin(7 * X.a) * np.sin(5 * X.b) + (X.shop == "p")
    rows = X.assign(y=random.logistic(size=n_rows) < odds)
    parts = dd.from_pandas(rows[4000:].sort_values("y", ignore_index=True), npartitions=6)
    return parts[list(X)], parts["y"], (X[:4000], rows.y[:4000])


def test_the_default_model_is_that_of_one_machine_and_no_row_reaches_the_client(monkeypatch):
    X, y, (test, _) = sorted_by_class(6000)
    here = NCELMClassifier(effort="fast").fit(X.compute(), y.compute())
    monkeypatch.setattr(ferrelm.dask._fit, "sample", None)
    there = ferrelm.dask.fit(NCELMClassifier(effort="fast"), X, y, sample_rows=100)
    assert_array_equal(there.predict_proba(test), here.predict_proba(test))


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_rounds_of_rules_come_near_one_fit_and_outlive_a_worker(client, monkeypatch, tmp_path):
    def read(part, partition_info=None):
        if partition_info and partition_info["number"] == 3:
            with (tmp_path / "readers").open("a") as readers:
                print(os.getpid(), file=readers)
            # The second reading is for the first round.
            if len((tmp_path / "readers").read_text().split()) == 2:
                os.kill(os.getpid(), signal.SIGKILL)
        return part

    X, y, test = sorted_by_class(24_000)
    least = NCELMClassifier(effort="fast").fit(X.compute(), y.compute()).evaluate(*test)["log_loss"]
    monkeypatch.setattr(ferrelm._native, "deal", lambda *_: (4000, 4))
    monkeypatch.setattr(ferrelm.dask._ensemble, "MOST_ROUNDS", 2)
    calm = ferrelm.dask.fit(NCELMClassifier(effort="fast"), X, y, sample_rows=100)
    assert calm.n_samples_seen_ == 20_000
    assert calm.evaluate(*test)["log_loss"] < 1.03 * least

    client.wait_for_workers(2)
    X = X.map_partitions(read, meta=X._meta)
    shaken = ferrelm.dask.fit(NCELMClassifier(effort="fast"), X, y, sample_rows=100)
    readers = (tmp_path / "readers").read_text().split()
    assert readers[1] not in readers[2:] != []
    assert_array_equal(shaken.predict_proba(test[0]), calm.predict_proba(test[0]))


def test_neither_the_scheduler_nor_the_partitions_change_the_result(curved):
    def fitted(lengths):
        model = NCELMRegressor(n_learners=3, n_neurons=12, **EXACT)
        ferrelm.dask.fit(model, *(cut(side, lengths) for side in curved), sample_rows=100)
        return model.predict(curved[0])

    with dask.config.set(scheduler="threads"):
        on_threads = fitted(UNEVEN)
    assert_array_equal(fitted(UNEVEN), on_threads)
    assert_allclose(fitted((300,)), on_threads, rtol=0, atol=1e-8)


def test_a_frame_with_text_and_missing_cells(customers):
    rows = pd.concat(customers, axis=1).sort_values("outcome").reset_index(drop=True)
    lazy = dd.from_pandas(rows, npartitions=5)
    # This leaves a partition empty, and no length known.
    lazy = lazy.map_partitions(lambda part: part[(part.index < 80) | (part.index >= 170)])
    rows = rows.drop(range(80, 170))
    X, y = rows.drop(columns="outcome"), rows["outcome"]
    model = NCELMClassifier(n_learners=3, n_neurons=20, **EXACT)
    ferrelm.dask.fit(model, lazy.drop(columns="outcome"), lazy["outcome"])
    assert_same_as_on_one_machine(model, X, y)

    predicted = ferrelm.dask.predict(model, lazy.drop(columns="outcome")).compute()
    assert predicted.to_dict() == dict(zip(X.index, model.predict(X), strict=True))
    probabilities = ferrelm.dask.predict_proba(model, lazy.drop(columns="outcome")).compute()
    assert_allclose(probabilities[model.classes_], model.predict_proba(X), atol=1e-12)


def test_a_class_too_rare_for_the_sample_is_kept_and_balanced():
    X, y = np.random.default_rng(0).normal(size=(3000, 2)), np.zeros(3000, int)
    X[[5, 2000]], y[[5, 2000]] = [1.5, 1.5], 7
    model = ELMClassifier(preset="paper", n_neurons=10, class_weight="balanced")
    ferrelm.dask.fit(model, cut(X, 1000), cut(y, 1000), sample_rows=20)
    H, weights = model.hidden(X), 1500 / np.where(y, 2, 2998)
    beta = np.linalg.solve(H.T * weights @ H + np.eye(10), H.T * weights @ (y == 7))
    assert_allclose(model.raw_scores(X)[:, 1], H @ beta, rtol=0, atol=1e-8)


def test_cross_svd_is_exact(curved):
    X = curved[0] + 1e4
    Y = np.column_stack([curved[1], X[:, :2] @ [[1, 2], [3, 4]]])
    svd = ferrelm.dask.fit(CrossSVD(2), cut(X), cut(Y))
    expected = np.linalg.svd(np.cov(X, Y, rowvar=False)[:4, 4:], compute_uv=False)
    assert_allclose(svd.singular_values_, expected[:2], rtol=1e-8)
    scores = ferrelm.dask.transform(svd, cut(X)).compute()
    assert_allclose(scores, CrossSVD(2).fit(X, Y).transform(X), rtol=0, atol=1e-8)

    frame = dd.from_pandas(pd.DataFrame(np.hstack([X, Y]), columns=list("abcdpqr")), npartitions=3)
    named = ferrelm.dask.fit(CrossSVD(2), frame[list("abcd")], frame[list("pqr")])
    assert_allclose(ferrelm.dask.transform(named, frame[list("abcd")]).compute(), scores, atol=1e-8)


def test_predictions_are_lazy(curved):
    def unreadable(block):
        raise RuntimeError("it was read")

    X, y = curved
    model = ELMRegressor(n_neurons=10).fit(X, y)
    lazy = ferrelm.dask.predict(model, cut(X).map_blocks(unreadable, meta=X[:0]))
    assert lazy.shape == (300,)
    with pytest.raises(RuntimeError, match="it was read"):
        lazy.compute()
    lazy, expected = ferrelm.dask.predict(model, cut(X)), model.predict(X)
    model.fit(X, -y)
    assert_allclose(lazy.compute(), expected, atol=1e-12)


def test_only_the_sample_reaches_the_client(curved, monkeypatch):
    def sizes(value):
        if isinstance(value, list | tuple):
            return [size for item in value for size in sizes(item)]
        return [len(value)] if getattr(value, "shape", ())[1:] == (4,) else []

    received, gather = [], Client.gather
    monkeypatch.setattr(
        Client, "gather", lambda *a, **k: received.append(gather(*a, **k)) or received[-1]
    )
    ferrelm.dask.fit(ELMRegressor(n_neurons=10), *map(cut, curved), sample_rows=40)
    assert sum(sizes(received)) == 40


def test_a_fault_is_named_and_leaves_the_estimator_unfitted(curved):
    X, y = curved
    spoiled, model = X.copy(), ELMRegressor(n_neurons=5)
    spoiled[150, 1] = np.inf
    with pytest.raises(ValueError, match="inf"):
        ferrelm.dask.fit(model, cut(spoiled), cut(y), sample_rows=10)
    with pytest.raises(ValueError, match="300 rows, and y has 299"):
        ferrelm.dask.fit(model, cut(X), y[1:])
    with pytest.raises(TypeError, match="Dask"):
        ferrelm.dask.fit(model, X, y)
    with pytest.raises(ValueError, match="exact"):
        ferrelm.dask.fit(CrossSVD(method="track"), cut(X), cut(y))
    assert not hasattr(model, "n_features_in_")


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize(
    ("model", "fatal_read"),
    # A partition is read for the sample, for the sums, and then in each round.
    [(ELMRegressor(n_neurons=20), 2), (NCELMRegressor(**WIDE), 4), (CrossSVD(1), 1)],
    ids=["during the sums", "during a round", "svd"],
)
def test_a_worker_is_killed_during_the_fit(client, model, fatal_read, curved, tmp_path):
    def read(block, block_id=None):
        if block_id[0] == 3:
            with (tmp_path / "readers").open("a") as readers:
                print(os.getpid(), file=readers)
            if len((tmp_path / "readers").read_text().split()) == fatal_read:
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    X, y = curved
    client.wait_for_workers(2)
    ferrelm.dask.fit(model, cut(X, 50).map_blocks(read, meta=X[:0]), cut(y, 50), sample_rows=100)
    readers = (tmp_path / "readers").read_text().split()
    assert readers[fatal_read - 1] not in readers[fatal_read:] != []
    if isinstance(model, CrossSVD):
        assert_allclose(model.transform(X), CrossSVD(1).fit(X, y).transform(X), rtol=0, atol=1e-8)
    else:
        assert_same_as_on_one_machine(model, X, y)
