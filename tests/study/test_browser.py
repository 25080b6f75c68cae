"""Both studies in headless Chromium. Screenshots land in each test's temporary folder."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from PIL import Image

from intuphys.study.puck_study import COMPREHENSION
from intuphys.study.responses import read_participants, read_puck_responses, read_tower_responses

MARKUP = '<img src=x onerror="alert(1)">&é #1'
DEVICES = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True},
}
# Features that browsers of 2020 lack.
OLDER_BROWSER = """delete String.prototype.toWellFormed; delete AbortSignal.timeout;
    delete Array.prototype.at; delete Object.hasOwn; delete window.structuredClone"""
# Headless tabs are always visible, so the test reports what the browser would.
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


class Visitor:
    """A scripted participant with a browser of their own."""

    def __init__(self, context, device, folder):
        self.page, self.device, self._folder = context.new_page(), device, folder

    def see(self, screen, step=""):
        """Wait for a screen, check that it fits the window's width, and return its text."""
        self.page.wait_for_selector(f'[data-screen="{screen}"]' + (f'[data-step="{step}"]' if step else ""))
        if not (path := self._folder / f"{self.device}-{screen}.png").exists():
            self.page.screenshot(path=path)
        width = self.page.evaluate("document.getElementById('study').scrollWidth")
        assert width == DEVICES[self.device]["viewport"]["width"]
        return self.page.inner_text("#study")

    def choose(self, element):
        element.tap() if self.device == "phone" else element.click()

    def press(self, name):
        self.choose(self.page.get_by_role("button", name=name))

    def type_key(self, key, code):
        """A key of any layout, as the browser gets it from the system."""
        session = self.page.context.new_cdp_session(self.page)
        session.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})

    def take_comprehension_test(self, **mistakes):
        self.see("instructions")
        self.press("Continue")
        self.see("comprehension")
        for name, question in COMPREHENSION.items():
            self.choose(self.page.locator(f'[name="{name}"][value="{mistakes.get(name, question.right)}"]'))
        self.press("Continue")

    def watch(self, button):
        with self.page.expect_response("**/api/viewed"):
            self.press(button)


@pytest.fixture
def visitor(request, browser, tmp_path):
    """The test fails if a script crashes or anything is asked of another host."""
    device, faults = getattr(request, "param", "desktop"), []
    with browser.new_context(**DEVICES[device]) as context:
        context.set_default_timeout(150_000)  # the first picture may wait for the renderer to compile
        context.add_init_script(OLDER_BROWSER)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("dialog", faults.append)
        context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield Visitor(context, device, tmp_path)
    assert not faults


on_both = pytest.mark.parametrize("visitor", DEVICES, indirect=True)
on_a_phone = pytest.mark.parametrize("visitor", ["phone"], indirect=True)


@pytest.fixture(scope="module")
def recruiter(tmp_path_factory):
    """Stands in for the site that sends participants."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path_factory.mktemp("recruiter"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def towers(serve, scene_file, recruiter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("consent")
    Image.new("RGB", (900, 90), "navy").save(folder / "lab logo.png")
    (folder / "sheet.txt").write_text("More about the study")
    text = "# Einwilligung für Teilnehmende\r\n\r\n![logo](lab%20logo.png) <!-- ask the board -->\r\n\r\n"
    text += f"You may stop. <script>alert(1)</script> Read the [sheet](sheet.txt) or [visit]({recruiter})."
    (folder / "consent.md").write_text(text, "utf-8-sig")
    options = ["--consent", folder / "consent.md", "--completion", "DONE42", "--declined", "NO7"]
    return serve("towers", "--stimuli", scene_file, "--practice", 2, "--trials", 3, *options)


@pytest.fixture(scope="module")
def pucks(serve, puck_worlds, recruiter):
    endings = ["--completion", f"{recruiter}?survey_code=XXXX", "--screened-out", f"{recruiter}?cc=OUT9"]
    return serve("pucks", "--stimuli", puck_worlds, "--videos", 2, *endings)


def test_towers_by_keyboard_survive_a_reload_and_a_killed_server(towers, visitor):
    page, see, press = visitor.page, visitor.see, visitor.press
    page.goto(towers.url)
    see("consent")
    press("I agree")
    see("identify")
    page.fill("#participant", MARKUP)
    press("Continue")
    see("instructions")
    press("Start")
    feedback = []
    for step, key in [(1, ("\N{CYRILLIC SMALL LETTER ZE}", "KeyP")), (3, ("q", "KeyA"))]:  # Russian, French
        see("tower", step)
        for other in ("x", "Control+q", "Meta+p", "Alt+p", "Control+p"):
            page.keyboard.press(other)
        visitor.type_key(*key)
        feedback.append(see("feedback"))
        page.keyboard.press("Space")
    see("test_begins")
    press("Start the test")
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
    press("It will fall")
    see("comments")
    page.evaluate("(text) => (document.getElementById('comments').value = text + '\\ud83d')", MARKUP)
    press("Finish")
    assert MARKUP in see("finished")

    trials = read_tower_responses(towers.responses, practice=True).query("participant == @MARKUP")
    assert list(trials["says_fall"]) == [True, False, False, True, True]
    assert list(trials["input"]) == ["keyboard"] * 4 + ["mouse"]
    assert list(trials["resumed"]) == [False, False, False, True, False]
    assert trials["finished"].all() and trials["id"].is_unique
    for text, trial in zip(feedback, trials.itertuples(), strict=False):
        assert ("Correct" in text) == (trial.says_fall == trial.fell)
        assert ("The tower fell" in text) == trial.fell
    comments = read_participants(towers.responses).set_index("participant").loc[MARKUP, "comments"]
    assert comments == MARKUP + "\N{REPLACEMENT CHARACTER}"


@on_a_phone
def test_towers_by_touch_from_a_prolific_link(towers, visitor):
    page, see, press = visitor.page, visitor.see, visitor.press
    page.goto(f"{towers.url}?PROLIFIC_PID=5f3a&STUDY_ID=s1&SESSION_ID=007")
    see("consent")
    press("I agree")
    see("instructions")
    press("Start")
    for _ in range(2):
        see("tower")
        press("It will stay")
        see("feedback")
        press("Next")
    see("test_begins")
    page.goto(f"{towers.url}?PROLIFIC_PID=5F3A&STUDY_ID=s1&SESSION_ID=007")
    press("Start the test")
    for step in (6, 7, 8):
        see("tower", step)
        press("It will fall")
    assert "DONE42" not in see("comments")
    press("Finish")
    assert "DONE42" in see("finished") and "saved" in see("finished")

    trials = read_tower_responses(towers.responses, practice=True).query("participant == '5f3a'")
    assert list(trials["says_fall"]) == [False, False, True, True, True]
    assert set(trials[["input", "screen_width", "window_height"]].itertuples(False)) == {("touch", 360, 640)}
    people = read_participants(towers.responses).query("link_STUDY_ID == 's1'")
    assert people[["link_PROLIFIC_PID", "link_SESSION_ID"]].to_numpy().tolist() == [["5f3a", "007"]]


@on_both
def test_the_consent_page_shows_its_picture_and_links_and_declining_stores_nothing(towers, visitor):
    page = visitor.page
    page.goto(f"{towers.url}?participant=declines")
    text = visitor.see("consent")
    assert "für Teilnehmende" in text and "<script>" in text and "board" not in text
    assert page.get_by_alt_text("logo").evaluate("(img) => img.decode().then(() => img.naturalWidth)") == 900
    for link, content in {"sheet": "More about the study", "visit": "Directory listing"}.items():
        with page.expect_popup() as popup:
            visitor.choose(page.get_by_role("link", name=link))
        assert content in popup.value.inner_text("body")
    visitor.press("I do not agree")
    assert "NO7" in visitor.see("declined")
    assert "declines" not in set(read_participants(towers.responses)["participant"])


@on_both
def test_without_a_link_an_id_is_continued_only_when_asked(towers, visitor):
    page, see, press = visitor.page, visitor.see, visitor.press
    towers.answer(towers.enrol(f"P-{visitor.device}"))
    page.goto(towers.url)
    press("I agree")
    see("identify")
    page.fill("#participant", f" p-{visitor.device.upper()} ")
    press("Continue")
    see("taken")
    press("That was me")
    assert "Practice 1 of 2" in see("tower")
    page.goto(towers.url)
    assert f"P-{visitor.device}" in see("returning")
    press("That was me")
    assert "Practice 1 of 2" in see("tower")
    page.goto(towers.url)
    press("I am someone else")
    see("consent")


@pytest.fixture(scope="module")
def ratings(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for name, size in {"wide": (1600, 900), "tall": (300, 900)}.items():
        Image.radial_gradient("L").resize(size).save(folder / f"{name}.jpg")
    (folder / "instructions.md").write_text("# Rate each stack")
    return serve("towers", "--stimuli", folder, "--scale", 9, "--instructions", folder / "instructions.md")


@on_both
def test_own_pictures_are_rated_after_own_instructions(ratings, visitor):
    visitor.page.goto(f"{ratings.url}?participant={visitor.device}")
    assert "Rate each stack" in visitor.see("instructions")
    visitor.press("Start")
    visitor.see("tower", 1)
    visitor.press("9")
    visitor.see("tower", 2)
    visitor.type_key("é", "Digit2")
    visitor.see("comments")
    trials = read_tower_responses(ratings.responses).query("participant == @visitor.device")
    assert list(trials["rating"]) == [9, 2] and set(trials["id"]) == {"wide.jpg", "tall.jpg"}


@on_both
def test_pucks_from_a_sona_link_keep_their_viewings_and_end_in_credit(pucks, visitor, recruiter, tmp_path):
    page, see, press = visitor.page, visitor.see, visitor.press
    code = str(DEVICES[visitor.device]["viewport"]["width"])
    with page.expect_response("**/api/media*"):  # the first video loads during the instructions
        page.goto(f"{pucks.url}?id={code}")
    visitor.take_comprehension_test()
    see("video", 2)
    rows = page.get_by_role("radiogroup")
    assert rows.count() == page.get_by_label("can't tell").count() == 13
    assert rows.first.get_by_label("heavy").is_disabled()
    visitor.watch("Play")
    page.reload()
    visitor.watch("Watch again")
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(0.5, abs=0.05)
    for choice in page.get_by_label("can't tell").all():
        visitor.choose(choice)
    visitor.choose(page.locator('[name="friction/green"][value="strong"]'))
    page.screenshot(path=tmp_path / f"{visitor.device}-rated.png")
    press("Continue")

    see("video", 3)
    page.evaluate(f"document.getElementById('play').click(); ({SET_HIDDEN})(true)")
    page.wait_for_timeout(700)
    page.evaluate(SET_HIDDEN, False)
    visitor.watch("Play")
    page.evaluate("document.querySelectorAll('[value=cant_tell]').forEach((choice) => choice.click())")
    press("Continue")
    see("comments")
    press("Finish")
    see("finished")
    page.wait_for_url(f"{recruiter}?survey_code={code}")

    answers = read_puck_responses(pucks.responses).query("participant == @code")
    first, second = answers.iloc[0], answers.iloc[-1]
    assert len(answers) == 26 and (first["views"], second["views"]) == (2, 1)
    assert first["hidden_ms"] == 0 and second["hidden_ms"] >= 700
    assert first["input"] == {"phone": "touch", "desktop": "mouse"}[visitor.device]
    told = answers.query("answer != 'cant_tell'")
    assert told[["property", "item", "answer"]].to_numpy().tolist() == [["friction", "green", "strong"]]


@on_a_phone
def test_a_video_that_fails_to_load_or_to_play_gets_another_try(pucks, visitor, tmp_path):
    page = visitor.page
    page.route("**/api/media*", lambda route: route.fulfill(status=502))
    page.goto(pucks.url)
    visitor.press("Continue")  # with no ID, one is made up
    visitor.take_comprehension_test()
    page.get_by_text("The video did not load. Trying again").wait_for()
    page.screenshot(path=tmp_path / "phone-waiting.png")
    page.route("**/api/media*", lambda route: route.fulfill(body="damaged", content_type="video/mp4"))
    page.get_by_text("could not be played").wait_for()
    visitor.see("video")
    page.unroute("**/api/media*")
    visitor.press("Try again")
    visitor.watch("Play")


def test_one_wrong_comprehension_answer_excludes_for_good(pucks, visitor, recruiter):
    link = f"{pucks.url}?PROLIFIC_PID={visitor.device}"
    visitor.page.goto(link)
    visitor.take_comprehension_test(absent="guess")
    visitor.see("excluded")
    visitor.page.goto(link)
    assert "OUT9" in visitor.see("excluded")
    visitor.choose(visitor.page.get_by_role("link", name="Go back now"))
    visitor.page.wait_for_url(f"{recruiter}?cc=OUT9")
    assert read_participants(pucks.responses).set_index("participant")["status"][visitor.device] == "excluded"
