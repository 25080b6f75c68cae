import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from intuphys.pucks.theory import (
    FRICTION,
    MASS,
    N_ANSWERS,
    QUESTIONS,
    all_theories,
    distinct_theories,
    marginals,
    posterior_marginals,
    present_questions,
)


def test_the_space_has_131220_theories_with_distinct_masses_and_frictions():
    theories = all_theories()
    assert len(np.unique(np.ravel_multi_index(theories.T, N_ANSWERS))) == len(theories) == 131_220
    assert (np.sort(theories[:, MASS]) == [0, 1, 2]).all()
    assert (np.sort(theories[:, FRICTION]) == [0, 1, 2]).all()
    np.testing.assert_allclose(
        marginals(np.ones(len(theories)), theories), np.repeat(1 / N_ANSWERS, N_ANSWERS)
    )


@given(st.lists(st.booleans(), min_size=13, max_size=13))
def test_each_class_of_theories_has_exactly_one_representative(relevant):
    relevant = np.array(relevant)
    representatives, index = distinct_theories(relevant)
    assert (representatives[index] == all_theories())[:, relevant].all()
    assert len(np.unique(representatives * relevant, axis=0)) == len(representatives)


def test_a_colour_pairs_with_itself_only_when_there_are_two_of_it():
    present = present_questions(np.array([0, 2, 2]), np.array([1, 1]))
    items = [question.item for question, there in zip(QUESTIONS, present, strict=True) if there]
    assert items == ["red", "yellow", "green", "red-yellow", "yellow-yellow", "all"]


def test_posterior_marginals_match_a_sum_over_every_theory():
    log_likelihood = np.random.default_rng(0).normal(0, 4, len(all_theories()))
    weights = np.exp(log_likelihood) / np.exp(log_likelihood).sum()
    summed = [
        weights[all_theories()[:, q] == answer].sum() for q, n in enumerate(N_ANSWERS) for answer in range(n)
    ]
    np.testing.assert_allclose(posterior_marginals(log_likelihood), summed)
