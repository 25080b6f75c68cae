import pytest

from intuphys.errors import InputError
from intuphys.study.reception import Page, Reception, linked_id
from intuphys.study.tower_study import TowerStudy, load_towers


@pytest.fixture
def page(tmp_path):
    def read(text):
        (tmp_path / "page.md").write_text(text, "utf-8")
        return Page.read(tmp_path / "page.md")

    return read


@pytest.mark.parametrize(
    ("link", "participant"),
    [
        ({"PROLIFIC_PID": "5f3a", "STUDY_ID": "9", "id": "3"}, "5f3a"),
        ({"prolific_pid": " 5f3a "}, "5f3a"),
        ({"id": "30412"}, "30412"),
        ({"survey_code": "30412", "participant": "P1"}, "P1"),
        ({"id": "newsletter"}, None),
        ({"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, None),
        ({"survey_code": "%SURVEY_CODE%", "participant": ""}, None),
    ],
)
def test_a_link_names_its_participant_unless_everyone_would_get_that_name(link, participant):
    assert linked_id(link) == participant


def test_each_ending_has_its_own_code_or_address(page):
    sona, prolific = "https://sona.example/credit?survey_code=", "https://prolific.example/complete?cc=OUT1"
    reception = Reception(page("Hi"), completion=f"{sona}XXXX", screened_out=prolific, declined="NO-1")
    assert reception.way_back("finished", "a&b\\1") == {"redirect": f"{sona}a%26b%5C1", "code": None}
    assert reception.way_back("excluded", "a") == {"redirect": prolific, "code": "OUT1"}
    assert reception.way_back("declined", None) == {"redirect": None, "code": "NO-1"}
    assert Reception(completion="DONE").way_back("excluded", "a") == {"redirect": None, "code": None}


@pytest.mark.parametrize("ending", ["", "sona.example/credit", "javascript:1", "https://a.example/?id={ID}"])
def test_a_mistyped_ending_is_refused(ending):
    with pytest.raises(InputError, match="neither a code"):
        Reception(completion=ending)


def test_comments_vanish_without_breaking_the_text_around_them(page):
    html = page("# Your rights\nOne <!-- a --> two\n<!-- draft\n\n![](gone.png) -->\nthree <b>").html
    assert html == '<h1 id="your-rights">Your rights</h1>\n<p>One  two\nthree &lt;b&gt;</p>\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("![logo](img/logo.png)", r"names img/logo\.png"),
        ("[us](www.lab.example)", "must start with https://"),
        ("Rights <!-- never closed", "never closes"),
        ("<!-- only this -->\n", "is empty"),
    ],
)
def test_a_page_that_would_break_is_refused(page, text, cause):
    with pytest.raises(InputError, match=cause):
        page(text)


@pytest.mark.parametrize("option", ["consent", "instructions", "completion"])
def test_a_restart_may_reword_an_option_but_not_drop_it(run, export, page, scene_file, option):
    study = TowerStudy(load_towers(str(scene_file), 0, 1, None), 0, 1)
    given = str if option == "completion" else page
    run(study, ["a"], **{option: given("First")})
    with pytest.raises(InputError, match=f"collected with --{option}"):
        run(study, ["b"])
    run(study, ["c"], **{option: given("Second")})
    first, second = export("--table", "participants")
    assert option == "completion" or first[f"{option}_version"] != second[f"{option}_version"]
