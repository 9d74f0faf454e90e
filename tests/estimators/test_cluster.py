import logging
import os
import socket

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from small_plants import heater
from static import relative_error, samples, surface, table

import lmnet
from lmnet.errors import DataError
from lmnet.estimators.cluster import data as cluster_data
from lmnet.estimators.cluster import rows as cluster_rows
from lmnet.estimators.data import Data
from lmnet.estimators.options import deadline_of

KINDS = [lmnet.LolimotRegressor, lmnet.HilomotRegressor, lmnet.LMNRegressor]
X, Y = samples(90_000)
CLASSIC = {"methods": ["polynomial", "lolimot"], "max_models": 3}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(cluster_rows, "_MOST_BLOCKS", 2)
    monkeypatch.setattr(cluster_rows, "_FAN_IN", 2)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Two worker processes on loopback, which keep 1 MB of rows in memory and spill the rest."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    limits = {"target": 0.001, "spill": False, "pause": False, "terminate": False}
    limits = {f"distributed.worker.memory.{name}": value for name, value in limits.items()}
    with (
        dask.config.set({**limits, "temporary-directory": str(tmp_path_factory.mktemp("dask"))}),
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="1GB", **loopback) as cluster,
    ):
        yield cluster.scheduler_address


@pytest.fixture
def frame():
    frame = pd.DataFrame(
        {"speed": X[:, 0], "load": X[:, 1], "fuel": np.where(np.arange(len(X)) < 80_000, "gas", "oil")}
    )
    return frame.assign(torque=Y + (frame.fuel == "oil"))


@pytest.fixture
def folder(frame, tmp_path):
    frame.loc[::1000, "load"] = np.nan
    for part in range(3):
        frame[30_000 * part :][:30_000].to_parquet(tmp_path / f"day{part}.parquet", row_group_size=7000)
    (tmp_path / "notes.txt").write_text("Not data.")
    return tmp_path


@pytest.mark.parametrize("kind", KINDS)
def test_a_cluster_gives_the_model_of_a_fit_in_memory(address, kind):
    expected = kind(max_models=3).fit(X, Y).predict(X)
    with lmnet.cluster(address):
        lazy = da.from_array(X, chunks=(25_001, 1))
        predictions = kind(max_models=3).fit(lazy, da.from_array(Y, chunks=40_000)).predict(lazy)
        assert isinstance(predictions, da.Array)
        assert_array_equal(predictions.compute(), expected)


def test_rows_spill_to_disk_and_survive_a_lost_worker(address):
    seen = {}
    with lmnet.cluster(address) as client:

        def lose_a_worker(size):
            if size == 2:
                seen["spilled"] = client.run(lambda dask_worker: len(dask_worker.data.slow))
                seen["before"] = client.run(os.getpid)
                client.restart_workers([max(client.has_what(), key=lambda worker: len(client.has_what()[worker]))])

        data = cluster_data.data_on_dask(da.from_array(X, chunks=(20_000, 2)), da.from_array(Y))
        model = lmnet.HilomotRegressor(max_models=4)._fit(data, None, deadline_of(None), lose_a_worker)
        client.wait_for_workers(2)
        assert len({*client.run(os.getpid).values()} - {*seen["before"].values()}) == 1
    assert len(data) < data.all_rows == len(X)
    assert sum(seen["spilled"].values()) > 0
    assert_array_equal(model.predict(X), lmnet.HilomotRegressor(max_models=4).fit(X, Y).predict(X))


def test_methods_members_and_folds_spread_over_the_workers(address):
    options = {"methods": ["refined", "committee", "lolimot"], "max_models": 2, "n_jobs": 1}
    here = lmnet.train(table(100), **options)
    with lmnet.cluster(address) as client:
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        there = lmnet.train(table(100), progress=lambda *step, unpicklable=(_ for _ in ()): None, **options)
        after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(after.values()) - sum(before.values()) >= 3 + 8
    assert_frame_equal(there.table.drop(columns="seconds"), here.table.drop(columns="seconds"), check_exact=True)


def test_the_searches_of_identify_spread_over_the_workers(address):
    record = heater(0, 200)
    here = lmnet.identify(record, max_models=2)
    with lmnet.cluster(address) as client:
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        there = lmnet.identify(record, max_models=2, progress=lambda text, unpicklable=(_ for _ in ()): None)
        after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(after.values()) - sum(before.values()) >= 8
    assert_frame_equal(there.table.drop(columns="seconds"), here.table.drop(columns="seconds"), rtol=1e-6)


def test_train_reads_a_folder_on_a_cluster_as_it_does_in_memory(address, folder):
    here = lmnet.train(folder, **CLASSIC)
    with lmnet.cluster(address):
        there = lmnet.train(folder, test=here.data["training"], **CLASSIC)
    for result in (here, there):
        assert any(note.startswith("Left out 90 of 90,000 training rows") for note in result.notes)
        assert result.best.feature_names_in_.tolist() == ["speed", "load", "fuel"]
    inputs = there.data["training"][0]
    assert len(inputs) == len(there.held_out[there.best_name]) < 89_910
    assert there.best_name == here.best_name
    assert_array_equal(there.best.predict(inputs), here.best.predict(inputs))


def test_dataframes_with_categories_weights_and_several_outputs(frame):
    frame = frame.assign(heat=frame.speed**2, weight=np.arange(len(frame)) % 7)
    lazy, inputs, outputs = dd.from_pandas(frame, npartitions=5), ["speed", "load", "fuel"], ["torque", "heat"]
    expected = lmnet.LolimotRegressor(max_models=3).fit(frame[inputs], frame[outputs], frame.weight)
    model = lmnet.LolimotRegressor(max_models=3).fit(lazy[inputs], lazy[outputs], lazy.weight)
    assert model.model_.inputs[2].levels == ("gas", "oil")
    assert_frame_equal(model.predict(lazy).compute(), pd.DataFrame(expected.predict(frame), columns=outputs))
    with pytest.raises(DataError, match="no column 'load'"):
        model.predict(lazy.drop(columns="load"))


def test_train_takes_dask_collections_with_groups(frame):
    lazy = dd.from_pandas(frame.assign(run=np.arange(len(frame)) // 5000), npartitions=4)
    result = lmnet.train(lazy, target="torque", groups="run", **CLASSIC)
    assert any("held-out groups" in note for note in result.notes)
    result = lmnet.train(da.from_array(np.column_stack([X, Y]), chunks=(30_000, 3)), **CLASSIC)
    assert relative_error(result.best.predict(X), surface(X)) < 0.01


def test_rows_that_are_not_kept_are_read_again(monkeypatch):
    monkeypatch.setattr(cluster_rows, "_KEPT_BYTES", 0)
    model = lmnet.PolynomialRegressor(max_degree=2).fit(da.from_array(X), Y)
    assert_array_equal(model.predict(X), lmnet.PolynomialRegressor(max_degree=2).fit(X, Y).predict(X))


def test_few_rows_are_simply_collected():
    data = cluster_data.data_on_dask(da.from_array(X[:50], chunks=(7, 2)), Y[:50])
    assert data.whole is None
    assert_array_equal(data.X, X[:50])
    assert list(map(vars, data.inputs)) == list(map(vars, Data.of(X[:50], Y[:50]).inputs))


def test_mistakes_on_dask_are_named():
    bad = X.copy()
    bad[70_123, 1] = np.inf
    with pytest.raises(DataError, match="'x1' holds infinity in row 70123"):
        lmnet.LolimotRegressor().fit(da.from_array(bad, chunks=(20_000, 2)), Y)
    with pytest.raises(DataError, match="X has 90000 rows, but y has 5"):
        lmnet.LolimotRegressor().fit(da.from_array(X), Y[:5])
    with pytest.raises(DataError, match="in memory"):
        lmnet.CommitteeRegressor().fit(da.from_array(X), Y)


def test_mistakes_in_a_folder_are_named(folder, frame):
    frame[:9].drop(columns="load").to_parquet(folder / "extra.parquet")
    with pytest.raises(DataError, match=r"extra\.parquet differs .* 'load'"):
        lmnet.train(folder)
    (folder / "extra.parquet").write_text("cut short")
    with pytest.raises(DataError, match=r"extra\.parquet cannot be read"):
        lmnet.train(folder)
    (folder / "empty").mkdir()
    with pytest.raises(DataError, match="holds no Parquet file"):
        lmnet.train(folder / "empty")


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("lmnet.estimators.cluster.client._PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(DataError, match="No Dask scheduler"), lmnet.cluster(f"127.0.0.1:{deaf.getsockname()[1]}"):
            pass
