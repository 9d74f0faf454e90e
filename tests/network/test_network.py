from dataclasses import replace

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lmnet.errors import DataError
from lmnet.network import GaussianPartition, InputMap, Member, Network, TreePartition, UserModel, Warp
from lmnet.network.kernels.predict import predict_kernel
from lmnet.network.terms import LOCAL_MODELS, local_terms, polynomial_terms


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("kind", naive.KINDS)
@pytest.mark.parametrize("local", LOCAL_MODELS)
@pytest.mark.parametrize("shape", [{"plain": True}, {"members": 3, "outputs": 2, "inputs": 6}, {"regimes": 1}])
def test_kernels_match_the_formulas(rng, kind, local, shape):
    network = naive.random_network(rng, kind=kind, local=local, **shape)
    X = rng.random((300, network.n_inputs))
    assert_allclose(network.predict(X), naive.predict(network, X), rtol=1e-12, atol=1e-12)
    assert_allclose(network.jacobian(X), naive.finite_differences(network.predict, X), rtol=1e-6, atol=1e-6)
    validities = [naive.validity(one.partition, naive.features(one.input_map, X)) for one in network.members]
    assert_allclose(network.validity(X), np.hstack(validities) / len(validities), atol=1e-14)


def test_high_powers_and_their_derivatives(rng):
    terms = polynomial_terms(range(3), 5)[::3]
    member = replace(naive.random_member(rng), terms=terms, coefficients=rng.normal(size=(5, 1, len(terms))))
    network, X = Network.of(member), rng.random((50, 3))
    assert_allclose(network.predict(X), naive.predict(network, X), rtol=1e-11)
    assert_allclose(network.jacobian(X), naive.finite_differences(network.predict, X), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("kind", naive.KINDS)
def test_a_row_gives_the_same_alone_and_in_threads(rng, kind):
    network, X = naive.random_network(rng, kind=kind), rng.random((40000, 3))
    together = network.predict(X)
    assert_array_equal(network.predict(X, threads=2), together)
    assert_array_equal(np.vstack([network.predict(row[None]) for row in X[:20]]), together[:20])


@pytest.mark.parametrize("kind", ["tree", "axis", "full"])
def test_far_from_the_data_all_is_finite_and_validities_sum_to_one(rng, kind):
    network = naive.random_network(rng, kind=kind, local="quadratic", plain=True)
    X = rng.normal(size=(100, 3)) * 10.0 ** rng.integers(0, 300, size=(100, 3))
    assert np.isfinite(network.predict(X)).all()
    assert_allclose(network.validity(X).sum(axis=1), 1)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_named(rng, value, word):
    X = rng.random((200, 3))
    X[150, 2] = value
    with pytest.raises(DataError, match=f"column 2 holds {word} in row 150"):
        naive.random_network(rng).predict(X)


def test_a_category_feeds_one_feature_for_each_level():
    input_map = InputMap(1, [0, 0], [0, 0], [1, 1], (Warp.indicator(0, 1), Warp.indicator(1, 2)))
    member = Member(input_map, TreePartition.whole([]), local_terms("linear", [0, 1]), [[[1, 10, 100]]])
    assert Network.of(member).predict([[0], [1], [2]]).ravel().tolist() == [1, 11, 101]


def test_user_code_is_blended_by_its_regime(rng):
    member, X = naive.random_member(rng, plain=True), rng.random((20, 3))
    wave = UserModel("wave", lambda X, p: np.sin(p[0] * X[:, 0]), [3.0], regime=2)
    plain, network = Network.of(member), Network.of(replace(member, user_models=(wave,)))
    assert_allclose(
        (network.predict(X) - plain.predict(X))[:, 0], plain.validity(X)[:, 2] * np.sin(3 * X[:, 0]), atol=1e-14
    )
    assert_allclose(network.jacobian(X), naive.finite_differences(network.predict, X), atol=1e-6)


def test_parameters_go_out_and_back(rng):
    member = naive.random_member(rng)
    changed = rng.normal(size=len(member.parameters()))
    assert_array_equal(member.with_parameters(changed).parameters(), changed)


def test_arrays_that_would_lead_a_kernel_astray_are_refused(rng):
    member = naive.random_member(rng)
    with pytest.raises(ValueError, match="does not exist yet"):
        replace(member.partition, splits=[0, 2, 0, 0])
    with pytest.raises(ValueError, match="not a feature"):
        replace(member, terms=((), (0,), (1,), (3,)))
    with pytest.raises(ValueError, match="shape"):
        replace(member, coefficients=member.coefficients[1:])
    with pytest.raises(ValueError, match="not an input"):
        replace(member.input_map, sources=[0, 1, 3])


def test_any_layout_is_read_in_place_by_one_compiled_kernel(rng):
    network, X = naive.random_network(rng), rng.random((77, 3))
    frozen = X.copy()
    frozen.flags.writeable = False
    for same in (np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], X[::-1].copy()[::-1], frozen, X.astype(">f8")):
        assert_array_equal(network.predict(same), network.predict(X))
        assert_array_equal(network.jacobian(same), network.jacobian(X))
    assert len(predict_kernel().signatures) == 1
    assert network.predict(X[:0]).shape == (0, 1)


def test_the_exponential_is_exact_to_rounding():
    partition = GaussianPartition([0], [[0.0]], [[1.0]], normalised=False)
    network = Network.of(Member(InputMap.identity(1), partition, ((),), [[[1.0]]]))
    x = np.arange(20 * 1024) / 1024
    assert_allclose(network.predict(x[:, None])[:, 0], np.exp(-(x**2) / 2), rtol=1e-14)
