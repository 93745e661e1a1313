"""Memory, threads, signals and forks."""

import multiprocessing
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ferrelm
from ferrelm import CrossSVD, ELMRegressor, NCELMClassifier, NCELMRegressor

on_unix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")


@pytest.mark.parametrize("order", ["C", "F"])
def test_numpy_never_copies_a_contiguous_array(order):
    X = np.asarray(np.random.default_rng(0).normal(size=(20_000, 50)), order=order)
    X.flags.writeable, y = False, X[:, 0].copy()
    tracemalloc.start()
    ELMRegressor(preset="paper", n_neurons=5).fit(X, y).predict(X)
    CrossSVD(1).fit(X, y).transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_rust_never_copies_a_long_array():
    def peak():
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024

    X = np.random.default_rng(0).random((2_000_000, 20))
    y = X[:, 0].copy()
    with open("/proc/self/clear_refs", "w") as reset:
        reset.write("5")
    before = peak()
    ELMRegressor(preset="paper", n_neurons=2).fit(X, y).predict(X)
    CrossSVD(1).fit(X, y).transform(X)
    assert peak() - before < X.nbytes / 2


def test_every_layout_gives_the_same_predictions(curved):
    X, y = curved[0].astype(np.float32).astype(float), curved[1]
    expected = ELMRegressor(n_neurons=10).fit(X, y).predict(X)
    strided, backwards = X.repeat(2, axis=1)[:, ::2], X[::-1].copy()[::-1]
    unaligned = np.frombuffer(b"_" + X.tobytes(), offset=1).reshape(X.shape)
    for same in (
        np.asfortranarray(X),
        strided,
        backwards,
        unaligned,
        X.astype(">f8"),
        X.astype("f"),
    ):
        assert_allclose(ELMRegressor(n_neurons=10).fit(same, y).predict(same), expected, atol=1e-9)


@contextmanager
def ctrl_c_from_a_thread():
    """Sends Ctrl-C once the main thread is in the native fit. That takes the GIL."""
    main, done = threading.main_thread().ident, threading.Event()

    def interrupt():
        seen = []
        while not done.wait(0.02):
            frame = sys._current_frames()[main]
            seen.append((frame.f_code.co_name, frame.f_lasti))
            if seen[-3:] == [("_fit", frame.f_lasti)] * 3:
                return signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        signal.signal(signal.SIGINT, usual)


def test_other_threads_run_during_a_fit_and_ctrl_c_ends_it(curved):
    model = NCELMRegressor(preset="paper", n_learners=3, n_neurons=20).fit(*curved)
    before = model.predict(curved[0])
    endless = {"solver": "picard", "tol": 0, "max_iter": 10**9}
    with ctrl_c_from_a_thread(), pytest.raises(KeyboardInterrupt):
        model.set_params(**endless).fit(curved[0][:, :2], curved[1])
    assert_array_equal(model.predict(curved[0]), before)
    assert_array_equal(model.set_params(max_iter=5).fit(*curved).n_iter_, 5)


def test_threads_can_share_a_model(curved):
    X, y = curved
    model = NCELMRegressor(n_learners=3, n_neurons=20).fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        for predicted in pool.map(model.predict, [X] * 16):
            assert_array_equal(predicted, model.predict(X))


def use_everything(X, y, path):
    NCELMClassifier(n_learners=3, n_neurons=50, resumable=True).fit(X, y).save(path)
    model = ferrelm.load(path).partial_fit(X, y)
    hidden = model.hidden(X)
    return model.predict_proba(X[:1]), CrossSVD().fit(hidden, hidden).transform(hidden)


@on_unix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent(customers, tmp_path):
    X, y = (side.loc[side.index.repeat(10)] for side in customers)
    arguments = X, y, tmp_path / "model"
    expected = use_everything(*arguments)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(use_everything, arguments).get(timeout=120)
    assert_array_equal(found[0], expected[0])
    assert_array_equal(found[1], expected[1])
