import numpy as np
import pandas as pd
import pytest

from intuphys.errors import InputError
from intuphys.people.pucks.claims import combination_is_closest, matches, people_claims
from intuphys.people.pucks.fitted_observers import cross_validate
from intuphys.people.pucks.scores import (
    accuracy_table,
    confusion,
    correlations,
    expected_ratings,
    guess_from_truth,
    noise_ceiling,
    score,
)
from intuphys.people.pucks.studies import HELD_OUT, PUBLISHED, shares_of, split_questions
from intuphys.pucks.observers.cues import Viewing, all_cues
from intuphys.pucks.observers.prediction import PUBLISHED_WEIGHTS
from intuphys.pucks.theory import ANSWERS, FIRST_OPTION, N_ANSWERS, marginals_table, truth_table
from intuphys.sources.puck_answers import read_answers
from intuphys.sources.puck_stimuli import read_stimuli

NO_MODELS = pd.DataFrame(columns=["study", "fit", "model"])


@pytest.fixture(scope="module")
def paper(mirror):
    scenes, theories = read_stimuli(list(mirror.glob("andreab98/**/*.ss")))
    return scenes, theories, read_answers(list(mirror.glob("xukai92/**/*.p"))).assign(study=PUBLISHED)


def responses_of(*rows):
    return pd.DataFrame(rows, columns=["participant", "stimulus", "property", "item", "answer"])


def test_the_two_references_have_their_known_values(paper):
    _, theories, answers = paper
    studies = list(split_questions(answers.assign(share=answers["corrected_share"])))
    guesses = [
        correlations(guess_from_truth(q, q.true_answers(truth_table(theories))), q.shares) for q in studies
    ]
    assert guesses[:3] == pytest.approx([0.63, 0.68, 0.83], abs=0.006)
    assert guesses[3] > 0.85
    assert [noise_ceiling(q)[0] for q in studies] == pytest.approx([0.90, 0.94, 0.96, 0.97], abs=0.01)


def test_accuracy_splits_ties_and_scores_pooled_answers_on_the_same_questions(paper):
    _, theories, answers = paper
    guessing = dict.fromkeys(theories, np.repeat(1 / N_ANSWERS, N_ANSWERS))
    knowing = {
        scene[:-2]: np.eye(41)[FIRST_OPTION + theory].sum(axis=0) for scene, theory in theories.items()
    }
    table = accuracy_table(answers, truth_table(theories), [marginals_table("m", guessing | knowing)], 100, 0)
    overall = table.query("property == 'all'").set_index("model")
    assert overall["n"].tolist() == [527] * 3
    assert overall["accuracy"].tolist() == pytest.approx([0.5325, (467 / 3 + 60 / 5) / 527, 1], abs=1e-4)


def test_claims_about_people_follow_the_answers(paper):
    _, theories, answers = paper
    truth = truth_table(theories)
    confusions = pd.concat(confusion(q, truth, NO_MODELS) for q in split_questions(answers))
    claims = people_claims(accuracy_table(answers, truth, [], 100, 0), confusions, confusions)
    verdicts = {claim.claim: claim.verdict for claim in claims}
    assert verdicts["People answer 53% of the questions correctly."] == "reproduced"
    assert verdicts["Attraction is detected 82% of the time."] == "not reproduced"
    assert not matches("Both.", [0.3, 0.1], [0.3, 0.14]).holds


def test_a_study_leaves_out_cant_tell_and_what_is_absent(paper):
    scenes, theories, _ = paper
    said = ["heavy"] * 3 + ["medium"] * 2 + ["cant_tell"]
    rows = [
        (person, "world1_2", "mass", item, answer)
        for person, answer in enumerate(said)
        for item in ("yellow", "blue")
    ]
    shares = shares_of(responses_of(*rows), scenes)
    assert shares[["item", "share", "n", "n_answered"]].to_numpy().tolist() == [
        ["yellow", s, 6, 5] for s in (0, 0.4, 0.6)
    ]
    # The paper's own example.
    (questions,) = split_questions(shares.assign(study="ours"))
    assert expected_ratings(questions, truth_table(theories))["rating"].tolist() == pytest.approx([6.6])


def test_a_pilot_with_one_answer_has_no_ceiling_and_no_correlation(paper):
    scenes, theories, _ = paper
    shares = shares_of(responses_of(("a", "world1_2", "global", "all", "up")), scenes)
    (questions,) = split_questions(shares.assign(study="pilot"))
    predictions = questions.predictions("bounded", HELD_OUT, np.full((1, 5), 0.2))
    rows, _ = score(questions, predictions, truth_table(theories), 100, 0)
    assert np.isnan([row["r"] for row in rows]).all()
    assert rows[1]["rmse"] == pytest.approx(0.4)


def test_responses_about_an_unknown_scene_are_refused(paper):
    with pytest.raises(InputError, match="world11_1"):
        shares_of(responses_of(("a", "world11_1", "global", "all", "up")), paper[0])


def test_responses_about_another_scene_with_a_stimulus_id_are_refused(paper):
    responses = responses_of(("a", "world1_1", "global", "all", "up")).assign(digest="of another scene")
    with pytest.raises(InputError, match="not the paper's: world1_1"):
        shares_of(responses, paper[0])


@pytest.mark.parametrize(
    ("in_matrix", "held_out", "holds"), [(0.1, 0.1, True), (0.3, 0.1, False), (0.1, 0.3, False)]
)
def test_the_combination_must_win_on_the_property_by_both_measures(in_matrix, held_out, holds):
    misses = {"people": 0, "ideal": 0.2, "sba": 0.2, "combined": in_matrix}
    confusions = pd.DataFrame(
        [
            (model, "mass", "light", answer, miss)
            for model, miss in misses.items()
            for answer in ANSWERS["mass"]
        ],
        columns=["model", "property", "truth", "answer", "share"],
    )
    fit = pd.DataFrame(
        {"model": ["ideal", "sba", "combined"], "property": "mass", "rmse": [0.2, 0.2, held_out]}
    )
    assert combination_is_closest(confusions, fit, "mass").holds is holds


def test_tables_do_not_depend_on_the_order_of_the_rows_that_they_join(paper):
    _, theories, answers = paper
    rng = np.random.default_rng(0)
    given = truth_table(theories), marginals_table("m", {scene: rng.random(41) for scene in theories})
    first, second = (
        accuracy_table(answers, truth, [marginals], 100, 0)
        for truth, marginals in (given, [table.sample(frac=1, random_state=0) for table in given])
    )
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.slow
def test_the_shipped_weights_are_those_that_the_papers_answers_give(paper):
    scenes, _, answers = paper
    cues = {scene.id: all_cues(Viewing.of(scene)) for scene in scenes}
    shipped = pd.read_csv(PUBLISHED_WEIGHTS).query("model == 'bounded'").set_index(["property", "cue"])
    for questions in split_questions(answers.assign(share=answers["corrected_share"])):
        _, fitted = cross_validate(
            questions, {scene: each[questions.name] for scene, each in cues.items()}, 6
        )
        expected = fitted.dropna().set_index("cue")["weight"].to_dict()
        assert shipped["weight"][questions.name].to_dict() == pytest.approx(expected, rel=1e-4)
