import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from scipy.stats import pearsonr

from intuphys.people.pucks.fitted_observers import cross_validate, fit_scales, fit_with_biases
from intuphys.people.pucks.ordinal import fit_regressions, resampled_regressions
from intuphys.people.pucks.scores import correlations, guess_from_truth, noise_ceiling
from intuphys.people.pucks.studies import HELD_OUT
from intuphys.pucks.theory import truth_table
from intuphys.stats.intervals import question_weights


def random_cues(rng, n_cues):
    values = rng.normal(size=(20, n_cues, 3, 3))
    return values, {
        f"w{i // 4}_{i}": {f"cue {k}": cue for k, cue in enumerate(each)} for i, each in enumerate(values)
    }


def test_the_bounded_observer_finds_planted_cues_and_their_weights(mass_questions):
    values, cues = random_cues(np.random.default_rng(0), 8)
    questions = mass_questions(softmax(1.5 * values[:, 2] - 0.7 * values[:, 5], axis=-1))
    _, weights = cross_validate(questions, cues, 2)
    assert weights.dropna().set_index("cue")["weight"].to_dict() == pytest.approx(
        {"cue 2": 1.5, "cue 5": -0.7}, abs=0.01
    )
    assert weights["folds"].tolist() == [0, 0, 5, 0, 0, 5, 0, 0]


def test_no_held_out_prediction_depends_on_its_own_worlds_answers(mass_questions):
    rng = np.random.default_rng(0)
    values, cues = random_cues(rng, 12)
    evidence = log_softmax(values[:, :2].transpose(1, 0, 2, 3).reshape(2, -1, 3), axis=-1)
    true_answers = rng.integers(3, size=60)

    def held_out(shares):
        questions = mass_questions(shares)
        return {
            "truth_only": guess_from_truth(questions, true_answers),
            **questions.fitted(cross_validate(questions, cues, 3)[0], HELD_OUT),
            **questions.fitted(fit_scales(questions, *evidence)[0], HELD_OUT),
            **questions.fitted(fit_with_biases(questions, *evidence)[0], HELD_OUT),
        }

    shares = softmax(0.3 * (values[:, 0] + values[:, 1]) + rng.normal(size=(20, 3, 3)), axis=-1)
    before = held_out(shares)
    shares[:4] = softmax(5 * (values[:4, 0] + values[:4, 1] + values[:4, 9]), axis=-1)
    for model, after in held_out(shares).items():
        np.testing.assert_array_equal(after[:12], before[model][:12], err_msg=model)
        assert not np.allclose(after[12:], before[model][12:]), model


def test_the_combination_recovers_planted_scales(mass_questions):
    ideal, sba = np.random.default_rng(0).normal(size=(2, 60, 3)) * np.array([1e10, 1])[:, None, None]
    _, scales = fit_scales(
        mass_questions(softmax(1e-10 * ideal + 0.1 * sba, axis=-1).reshape(20, 3, 3)), ideal, sba
    )
    assert scales.loc[0, ["combined_ideal_scale", "combined_sba_scale"]].tolist() == pytest.approx(
        [1e-10, 0.1], abs=0
    )


def test_the_ceiling_is_what_the_true_probabilities_score(mass_questions):
    rng = np.random.default_rng(0)
    true = rng.dirichlet([2, 2, 2], size=(5000, 3))
    shares = rng.multinomial(10, true) / 10
    r, rmse = noise_ceiling(mass_questions(shares, n=10))
    assert r == pytest.approx(pearsonr(true.ravel(), shares.ravel())[0], abs=0.01)
    assert rmse == pytest.approx(np.sqrt(np.mean((true - shares) ** 2)), rel=0.03)


def test_a_resample_repeats_whole_worlds():
    first, second = np.random.default_rng(0).random((2, 12, 3))
    weights = question_weights(np.arange(12) // 3 == np.arange(4)[:, None], 5, seed=0)
    assert (weights[0] == 1).all() and (weights.sum(axis=1) == 12).all()
    assert (np.ptp(weights.reshape(-1, 4, 3), axis=-1) == 0).all()
    for r, row in zip(correlations(first, second, weights), weights.astype(int), strict=True):
        assert r == pytest.approx(pearsonr(first.repeat(row, 0).ravel(), second.repeat(row, 0).ravel())[0])


def test_the_ordinal_regression_recovers_planted_parameters():
    levels = np.array([1.0, 3, 9])
    answers = np.digitize(
        0.3 * levels[:, None] + np.random.default_rng(0).logistic(size=(3, 20_000)), [0.5, 2.0]
    )
    counts = np.array([np.bincount(row) for row in answers])
    one_answer = np.diag([0, 0, 1])
    fits = fit_regressions(np.array([counts, one_answer]), levels)
    assert fits.iloc[0].tolist() == pytest.approx([0.3, 0.5, 2.0], abs=0.04)
    assert np.isfinite(fits).all(axis=None)


def test_the_bands_are_as_wide_as_repeated_studies_vary(mass_questions):
    rng, estimates, widths = np.random.default_rng(0), [], []
    truth = truth_table({f"w{index // 4}_{index}": np.array([0, 1, 2, *[0] * 10]) for index in range(60)})
    for _ in range(40):
        looks = 0.2 * np.array([1, 3, 9]) + rng.normal(0, 1.5, (60, 3))  # each scene has its own look
        answers = np.digitize(looks[..., None] + rng.logistic(size=(60, 3, 25)), [0.5, 2.0])
        fits = resampled_regressions(mass_questions(np.eye(3)[answers].mean(axis=2)), truth, 60, 0)
        estimates.append(fits["slope"][0])
        widths.append(fits["slope"][1:].std())
    assert np.mean(widths) == pytest.approx(np.std(estimates), rel=0.25)


def test_the_biased_combination_recovers_planted_biases(mass_questions):
    ideal, sba = log_softmax(np.random.default_rng(0).normal(size=(2, 60, 3)), axis=-1)
    shares = softmax(1.2 * np.exp(ideal) + 0.4 * sba + [0.5, 0, -0.7], axis=-1)
    _, weights = fit_with_biases(mass_questions(shares.reshape(20, 3, 3)), ideal, sba)
    assert list(weights.values()) == pytest.approx([1.2, 0.4, 0.5, -0.7], abs=0.01)
