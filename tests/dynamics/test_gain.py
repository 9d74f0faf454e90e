import numpy as np
import pytest
from scipy.signal import lfilter

from lmnet import Record
from lmnet.dynamics.training.assembly import Draft, network_of, standardised_model
from lmnet.dynamics.training.gain import with_gain
from lmnet.dynamics.training.linear import arx
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.tree import Tree


def test_an_arx_plant_gets_the_gain_one_however_far_its_free_run_has_drifted():
    u, noise = np.random.default_rng(0).normal(size=(2, 2000))
    series = Series.of([Record(u, lfilter([0, 1], np.poly([1, 0.99]), u + 0.1 * noise))])
    taps, plain = np.array([(1, 1), (1, 2), (0, 1)]), np.eye(4)
    tree, drifted = Tree.of(taps, arx(series, taps, [0]).linear, plain, plain), series.y + 0.1
    model, _ = standardised_model(Draft(network_of(tree), taps, drifted, integrating=True), series)
    assert with_gain(model, series, drifted).gain[0, 0] == pytest.approx(1, abs=0.05)
