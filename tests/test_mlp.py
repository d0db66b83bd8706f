import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier as Reference

import fercore
import ferpy

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
ACTIVATIONS = {
    "identity": lambda x: x,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "relu": lambda x: x.clip(0),
}


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return X / 16, y


@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_gradient_matches_finite_differences(instruction_set, activation, loss):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(11, 7)).astype(np.float32), rng.integers(0, 3, 11)
    mlp = fercore.Mlp.random([7, 19, 5, 3], activation, loss)
    weights, biases = ([array.astype(float) for array in part] for part in mlp.layers())

    def exact_loss():
        out = X @ weights[0] + biases[0]
        for weight, bias in zip(weights[1:], biases[1:], strict=True):
            out = ACTIVATIONS[activation](out) @ weight + bias
        if loss == "squared_error":
            return ((out - np.eye(3)[y]) ** 2).sum(1).mean() / 2
        return (np.log(np.exp(out).sum(1)) - out[np.arange(11), y]).mean()

    value, (weight_slopes, bias_slopes) = mlp.loss_and_gradient(X, y)
    assert value == pytest.approx(exact_loss(), 1e-5)
    for array, slopes in zip(weights + biases, weight_slopes + bias_slopes, strict=True):
        for index in np.ndindex(array.shape):
            before = exact_loss()
            array[index] += 1e-7
            assert slopes[index] == pytest.approx((exact_loss() - before) / 1e-7, abs=2e-5)


@pytest.mark.parametrize(
    "varied",
    [
        {"solver": "adam", "learning_rate": "invscaling"},
        {"solver": "sgd"},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.2},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 9, "n_iter_no_change": 1},
        {"solver": "lbfgs"},
    ],
    ids=str,
)
def test_steps_equal_scikit_learns(digits, varied):
    X, y = digits[0][:90], digits[1][:90]
    settings = {"alpha": 0.1, "batch_size": 30, "shuffle": False, "max_iter": 6, **varied}
    ours = ferpy.MLPClassifier(
        20, "tanh", max_iter=1, solver="lbfgs", warm_start=True, random_state=0
    ).fit(X, y)
    layers = iter(zip(ours.coefs_, ours.intercepts_, strict=True))
    reference = Reference(20, "tanh", **settings)
    reference._init_coef = lambda *_: tuple(array.astype(float) for array in next(layers))
    ours.set_params(**settings).fit(X, y)
    assert_allclose(ours.predict_proba(X), reference.fit(X, y).predict_proba(X), atol=1e-4)
    assert (ours.n_iter_, ours.t_) == (reference.n_iter_, reference.t_)


def test_it_has_every_parameter_of_scikit_learns():
    assert ferpy.MLPClassifier().get_params() == Reference().get_params() | {"loss": "log_loss"}


def test_a_warm_start_goes_on_from_the_last_fit(digits, capsys):
    X, y = digits[0][:200], digits[1][:200]
    settings = {"solver": "sgd", "momentum": 0, "shuffle": False, "random_state": 0}
    whole = ferpy.MLPClassifier(max_iter=4, n_iter_no_change=np.inf, **settings).fit(X, y)
    pieces = ferpy.MLPClassifier(max_iter=2, warm_start=True, verbose=True, **settings)
    assert pieces.fit(X, y).fit(X, y).loss_curve_ == whole.loss_curve_
    assert_array_equal(pieces.predict_log_proba(X), np.log(whole.predict_proba(X)))
    assert capsys.readouterr().out.splitlines()[-1] == f"Iteration 2, loss = {whole.loss_:.8f}"
    with pytest.raises(ValueError, match="same classes"):
        pieces.fit(X, y % 2)
    assert len(pieces.set_params(warm_start=False).fit(X, y % 2).loss_curve_) == 2


def test_it_is_as_accurate_as_scikit_learn(digits):
    (X, y), train, test = digits, slice(0, None, 2), slice(1, None, 2)
    ours, theirs = (
        kind(max_iter=80, random_state=0).fit(X[train], y[train]).score(X[test], y[test])
        for kind in (ferpy.MLPClassifier, Reference)
    )
    assert ours > max(0.93, theirs - 0.01)


def test_the_papers_network(digits):
    mlp = ferpy.MLPClassifier(
        "paper",
        "logistic",
        solver="sgd",
        loss="squared_error",
        learning_rate_init=0.02,
        batch_size=8,
        max_iter=30,
        random_state=0,
    ).fit(*digits)
    assert mlp.coefs_[0].shape == (64, 64 + 42)
    assert mlp.score(*digits) > 0.9
    assert_allclose(mlp.predict_proba(digits[0]).sum(1), 1, 1e-5)


def test_early_stopping_keeps_the_best_epoch(digits):
    X, noise = digits[0][:300], np.random.default_rng(0).integers(0, 3, 300)
    held_out = X[200:], noise[200:]
    mlp, losses, scores, converged = fercore.Mlp.random([64, 50, 3]).trained(
        X[:200], noise[:200], validation=held_out, batch_size=20
    )
    assert converged and len(losses) < 100
    assert (mlp.predict(held_out[0]).argmax(1) == held_out[1]).mean() == max(scores) > scores[-1]


def test_batches_and_threads_equal_single_rows(instruction_set, digits):
    mlp, X = fercore.Mlp.random([64, 150, 10]), digits[0][:131]
    assert_array_equal(mlp.predict(X, threads=3), [mlp.predict(row[None])[0] for row in X])


def test_missing_values_become_the_training_mean(digits):
    X, y = digits[0].copy(), digits[1]
    X[::2, 20] = X[:, 21] = np.nan
    mlp = ferpy.MLPClassifier(max_iter=5, random_state=0).fit(X, y)
    filled = np.where(np.isnan(X), 0, X)
    filled[::2, 20] = X[1::2, 20].mean()
    assert_allclose(mlp.predict_proba(X), mlp.predict_proba(filled), atol=1e-6)


def test_mistakes_name_their_remedy(digits):
    for settings, words in [
        ({"solver": "newton"}, "'adam'"),
        ({"learning_rate": "cyclic"}, "invscaling"),
        ({"hidden_layer_sizes": 10**8}, "limit"),
        (
            {"solver": "sgd", "learning_rate_init": 1e6, "loss": "squared_error"},
            "lower the learning rate",
        ),
    ]:
        with pytest.raises(ValueError, match=words):
            ferpy.MLPClassifier(**settings).fit(*digits)
