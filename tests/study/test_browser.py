"""Both studies from start to end in headless Chromium. Screenshots land in each test's temporary folder."""

import pytest

from intuphys.study.comprehension import QUESTIONS
from intuphys.study.responses import read_participants, read_puck_responses, read_tower_responses

MARKUP = '<img src=x onerror="alert(1)">&é #1'


@pytest.fixture
def see(page, tmp_path):
    def wait_for(screen, step=""):
        page.wait_for_selector(f'#study[data-screen="{screen}"]' + (f'[data-step="{step}"]' if step else ""))
        if not (tmp_path / f"{screen}.png").exists():
            page.screenshot(path=tmp_path / f"{screen}.png")
        return page.inner_text("#study")

    return wait_for


def press(page, name):
    page.get_by_role("button", name=name).click()


@pytest.fixture(scope="module")
def towers(serve, scene_file, tmp_path_factory):
    consent = tmp_path_factory.mktemp("consent") / "consent.md"
    consent.write_text(
        "# Einwilligung für Teilnehmende\r\n\r\nYou may stop. <script>alert(1)</script>", "utf-8-sig"
    )
    return serve("towers", "--stimuli", scene_file, "--practice", 2, "--trials", 3, "--consent", consent)


@pytest.fixture(scope="module")
def pucks(serve):
    return serve("pucks", "--videos", 1)


def test_towers_survive_a_reload_and_a_killed_server(towers, page, see):
    page.goto(towers.url)
    assert "<script>" in see("consent") and page.inner_text("h1") == "Einwilligung für Teilnehmende"
    press(page, "I agree")
    see("identify")
    page.fill("#participant", MARKUP)
    press(page, "Continue")
    see("instructions")
    press(page, "Start")
    feedback = []
    for step, key in [(1, "p"), (3, "q")]:
        see("tower", step)
        assert page.evaluate("document.querySelector('img').decode().then(() => true)")
        page.keyboard.press("x")
        page.keyboard.press(key)
        feedback.append(see("feedback"))
        page.keyboard.press("Space")
    see("test_begins")
    press(page, "Start the test")
    see("tower", 6)
    page.keyboard.press("q")
    see("tower", 7)
    page.reload()
    assert "Tower 2 of 3" in see("tower", 7)
    towers.kill()
    page.keyboard.press("P")
    page.wait_for_selector("#notice:visible")
    towers.start()
    assert "Tower 3 of 3" in see("tower", 8)
    page.keyboard.press("p")
    see("comments")
    page.fill("#comments", MARKUP)
    press(page, "Finish")
    assert MARKUP in see("finished")

    trials = read_tower_responses(towers.responses, practice=True).query("participant == @MARKUP")
    assert list(trials["says_fall"]) == [True, False, False, True, True]
    assert trials["finished"].all() and trials["id"].is_unique
    for text, trial in zip(feedback, trials.itertuples(), strict=False):
        assert ("Correct" in text) == (trial.says_fall == trial.fell)
        assert ("the tower fell" in text) == trial.fell
    assert read_participants(towers.responses).set_index("participant").loc[MARKUP, "comments"] == MARKUP


def test_declining_consent_stores_nothing(towers, page, see):
    page.goto(f"{towers.url}?participant=declines")
    press(page, "I do not agree")
    see("declined")
    assert "declines" not in set(read_participants(towers.responses)["participant"])


def test_an_id_in_use_is_continued_only_when_asked(towers, page, see):
    towers.answer(towers.enrol("P07"))
    page.goto(towers.url)
    press(page, "I agree")
    page.fill("#participant", " P07 ")
    press(page, "Continue")
    see("taken")
    press(page, "That was me")
    assert "Practice 1 of 2" in see("tower")


def take_comprehension_test(page, see, **mistakes):
    see("instructions")
    press(page, "Continue")
    see("comprehension")
    for name, question in QUESTIONS.items():
        page.check(f'[name="{name}"][value="{mistakes.get(name, question.right)}"]')
    press(page, "Continue")


def test_pucks_ask_thirteen_questions_once_the_video_has_played(pucks, page, see, tmp_path):
    page.goto(pucks.url)
    press(page, "Continue")  # with no ID, one is made up
    take_comprehension_test(page, see)
    see("video")
    page.reload()
    see("video")
    rows = page.get_by_role("radiogroup")
    assert rows.count() == page.get_by_label("can't tell").count() == 13
    assert rows.first.get_by_label("heavy").is_disabled()
    press(page, "Play")
    page.get_by_role("button", name="Watch again").wait_for()
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(5, abs=0.05)
    page.evaluate("document.querySelectorAll('[value=cant_tell]').forEach((choice) => choice.click())")
    page.check('[name="friction/green"][value="strong"]')
    page.screenshot(path=tmp_path / "rated.png")
    press(page, "Continue")
    see("comments")

    answers = read_puck_responses(pucks.responses)
    assert len(answers) == 13 and answers["finished"].all() and (answers["views"] == 1).all()
    told = answers.query("answer != 'cant_tell'")
    assert told[["property", "item", "answer"]].to_numpy().tolist() == [["friction", "green", "strong"]]


def test_one_wrong_comprehension_answer_excludes_for_good(pucks, page, see):
    page.goto(f"{pucks.url}?participant=careless")
    take_comprehension_test(page, see, absent="guess")
    see("excluded")
    page.reload()
    see("excluded")
    assert read_participants(pucks.responses).set_index("participant").loc["careless", "status"] == "excluded"
