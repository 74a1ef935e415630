"""From a download's names and an export to the filled copy. Nothing is marked: the scores are given."""

import pytest

from course_lib import ConfigError
from course_lib.classroom.catalogue import Lab
from tests.grading.handing_in import filled_from
from tests.released import ROOT

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 12 (70),Lab 2 (71),Lab 2 Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Example, Zoë",11,007,zexample,A,4.50,{},90.00
"Sample, Bob",12,008,bsample,A,,3.00,
"Test, Cy",13,009,ctest,A,,EX,
"""
MOODLE = """\
ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Bewertung kann geändert werden
Teilnehmer/in11;Zoë Example;zoe@example.org;Abgegeben;{};25,00;Ja
Teilnehmer/in12;Bob Sample;bob@example.org;Abgegeben;;25,00;Ja
"""
COURSE = """\
First name,Last name,Email address,{},Course total (Real),Last downloaded from this course
Zoë,Example,z1@example.org,-,-,1900000000
Bob,Sample,b2@example.org,-,-,1900000000
"""
ZOE_CANVAS, ZOE_MOODLE = "examplezoë_11_901_lab.ipynb", "Zoë Example_11_assignsubmission_file/lab.ipynb"


@pytest.fixture
def fill(tmp_path):
    """Scores are out of 10, and 7 unless they are given."""

    def fill(text, files, encoding="utf-8", **options):
        scores = files if isinstance(files, dict) else dict.fromkeys(files, 7)
        data, filled = filled_from(tmp_path, text.encode(encoding), scores, **options)
        return data.decode(encoding), filled

    return fill


def column_of(filled, index):
    return [row[index] for row in filled.rows[1:]]


def canvas_with(*titles):
    blanks = "," * len(titles)
    header = ",".join(f'"{title} ({70 + n})"' for n, title in enumerate(titles))
    return (
        f'Student,ID,Section,{header}\nPoints Possible,,{",10" * len(titles)}\n"Example, Zoë",11,A{blanks}\n'
    )


def worksheet(*people, group="Group"):
    rows = [
        f'Participant {n},{name},Submitted,"{team}",,10.00,Yes' for n, (name, team) in enumerate(people, 1)
    ]
    return "\n".join([f"Identifier,Full name,Status,{group},Grade,Maximum Grade,Grade can be changed", *rows])


def folders(**scores):
    return {f"{name}_assignsubmission_file/lab.ipynb": score for name, score in scores.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_canvas_changes_only_the_marks(fill, encoding):
    files = {
        ZOE_CANVAS: 7,
        "samplebob_12_902_a.pdf": None,
        "testcy_13_903_a.ipynb": 7,
        "li_99_904_a.ipynb": 7,
    }
    text, filled = fill(CANVAS.format(""), files, encoding)
    assert text == CANVAS.format("7") and filled.unmatched == ["li (no row has id 99)"]
    assert filled.notes == [
        "Filled 1 of 3 rows in the column 'Lab 2 (71)', out of 10: the lab's own points.",
        "Cells that were left as they were: Test, Cy 13 (it says EX).",
    ]


def test_a_replaced_mark_is_named(fill):
    assert "Example, Zoë 11 (was 9.50)" in fill(CANVAS.format("9.50"), [ZOE_CANVAS])[1].notes[1]


SURE = ["Lab 3", "LAB03", "lab_3", "Lab #3", "Week 5: Lab 3", "CS101 Lab 3 notebook", "Lab 3: Supervisors"]
DOUBTFUL = [
    "Lab13",
    "Lab 3.5 bonus",
    "Lab 3.5",
    "Lab 3b",
    "Lab 3 (a)",
    "Lab 3-A",
    "Lab 3+",
    "Labs 3-4",
]
DOUBTFUL += ["Pre-lab 3 quiz", "Pre-lab 3", "Prelab 3", "Quiz: Lab 3", "Lab 3 resubmission", "Lab 3 (late)"]


@pytest.mark.parametrize("title", [*SURE, "Lab 03 · A supervisor for the IT help desk", "Lab 3 (10 pts)"])
def test_a_sure_column_is_filled_among_doubtful_ones(fill, title):
    _, filled = fill(canvas_with(*DOUBTFUL, title), [ZOE_CANVAS], lab=Lab(ROOT, "03_supervisor_by_hand"))
    assert filled.rows[-1][3:] == [*[""] * len(DOUBTFUL), "7"]
    assert title in filled.notes[0] and all(other in filled.notes[1] for other in DOUBTFUL)


@pytest.mark.parametrize(
    ("stem", "title"),
    [
        *(("03_supervisor_by_hand", title) for title in DOUBTFUL),
        ("10_review_and_guardrails", "Lab 10 review"),
    ],
)
def test_a_doubtful_column_is_asked_about(fill, stem, title):
    with pytest.raises(ConfigError, match=r"surely.*--column"):
        fill(canvas_with(title), [ZOE_CANVAS], lab=Lab(ROOT, stem))
    assert fill(canvas_with(title), [ZOE_CANVAS], lab=Lab(ROOT, stem), column=title)[1].rows[-1][3:] == ["7"]


@pytest.mark.parametrize(
    ("titles", "column", "message"),
    [
        (["Lab 2", "Lab 02"], None, "several columns for lab 02"),
        (["Essay", "Essay"], "essay", "several columns named"),
        (["Lab 2: Workers"], "Lab 2", "no column 'Lab 2'. It has: 'Lab 2: Workers"),
        (["Essay"], "Essay (99)", "no column"),
        (["Essay"], "Section", "takes no marks"),
        (["Essay"], "ID", "takes no marks"),
    ],
)
def test_a_column_that_fits_none_or_several_is_refused(fill, titles, column, message):
    with pytest.raises(ConfigError, match=message):
        fill(canvas_with(*titles), [ZOE_CANVAS], column=column)


@pytest.mark.parametrize("total", ["Lab 2 Current Score", "Lab 2 Final Score (Autumn)", "Lab 2"])
def test_a_read_only_column_is_never_filled(fill, total):
    text = CANVAS.format("").replace("Lab 2 Current Score", total)
    assert fill(text, [ZOE_CANVAS])[1].rows[3][6:] == ["7", "90.00"]
    with pytest.raises(ConfigError, match="takes no marks"):
        fill(text, [ZOE_CANVAS], column=total)


def test_a_named_column_is_not_found_inside_another_name(fill):
    _, filled = fill(canvas_with("Quiz: Lab 2", "Lab 2 (bonus)"), [ZOE_CANVAS], column="Lab 2")
    assert filled.rows[-1][3:] == ["", "", "7"]


def test_a_new_column_leaves_rows_of_equal_length(fill):
    text = "Student;ID;Section;Lab 12 (70)\n;;;Manual Posting\nPoints Possible;;;5,00\nExample, Zoë;11;A\nLi;12;A;1\n"
    copy, filled = fill(text, [ZOE_CANVAS], max_points=2.5)
    assert copy.splitlines() == [
        "Student;ID;Section;Lab 12 (70);Lab 02",
        ";;;Manual Posting;",
        "Points Possible;;;5,00;2,50",
        "Example, Zoë;11;A;;1,75",
        "Li;12;A;1;",
    ]
    assert "new column 'Lab 02', out of 2.5" in filled.notes[0]
    assert fill(text, [ZOE_CANVAS], column="Workers")[1].rows[0][-1] == "Workers"
    assert fill(text, ["nobody.ipynb"])[0] == text


def test_a_worksheet_in_another_language_is_scaled_and_keeps_its_decimal_comma(fill):
    text, filled = fill(MOODLE.format(""), [ZOE_MOODLE], "cp1252")
    assert text == MOODLE.format("17,50") and "'Bewertung', out of 25: scaled" in filled.notes[0]
    assert filled.absent == ["Bob Sample bob@example.org"]


def test_a_worksheets_column_can_be_named(fill):
    assert fill(MOODLE.format(""), [ZOE_MOODLE], column="bewertung")[0] == MOODLE.format("17,50")
    for column, message in [("Lab 2", "has no column 'Lab 2'"), ("Bestwertung", "takes no marks")]:
        with pytest.raises(ConfigError, match=message):
            fill(MOODLE.format(""), [ZOE_MOODLE], column=column)


def test_a_mark_that_everyone_has_is_not_the_maximum(fill):
    text = MOODLE.format("5,00").replace(";;", ";5,00;")
    assert column_of(fill(text, [ZOE_MOODLE])[1], 4) == ["17,50", "5,00"]


@pytest.mark.parametrize(
    ("text", "file", "reason"),
    [
        (MOODLE.format("").replace("Ja", "Nein", 1), ZOE_MOODLE, "locked"),
        (
            MOODLE.format("").replace(";Ja", ";Freigegeben;Nein").replace("Bestwertung", "Max;Stand"),
            ZOE_MOODLE,
            "locked",
        ),
        (MOODLE.format("").replace("Ja", "Ja;more", 1), ZOE_MOODLE, "longer than the header"),
        (CANVAS.format("N/A"), ZOE_CANVAS, "N/A"),
        (CANVAS.format("Excused"), ZOE_CANVAS, "Excused"),
    ],
)
def test_a_cell_that_is_not_open_stays(fill, text, file, reason):
    copy, filled = fill(text, [file])
    assert copy == text and "Filled 0 of" in filled.notes[0] and reason in filled.notes[1]


@pytest.mark.parametrize(
    "text",
    [
        CANVAS.format("").replace("10.00", "0.00"),
        CANVAS.format("").replace("10.00", ""),
        "Student,ID,Section,Lab 2 (71)\nZoë Example,11,A,\n",
        worksheet(("Zoë Example", "A")).replace("10.00", "0.00"),
        COURSE.format("Assignment: Lab 02 (Real)"),
        COURSE.format("Aufgabe: Lab 2 (Punktwert)"),
        COURSE.format("Assignment: Lab 2"),
        "Name,Lab 2\nZoë Example,\nBob Sample,80\n",
        "Name,Lab 2\nOut of,5\nZoë Example,\n",
    ],
)
def test_an_unknown_maximum_is_asked_for(fill, text):
    copy, filled = fill(text, ["Zoë Example.ipynb"])
    assert copy == text and "NO marks" in filled.notes[0] and "--max-points" in filled.notes[0]
    copy, filled = fill(text, ["Zoë Example.ipynb"], max_points=40)
    assert ",28" in copy and "Filled 1 of" in filled.notes[0] and "out of 40" in filled.notes[0]


@pytest.mark.parametrize(
    ("maximum", "given", "message"),
    [("ten", None, "line 3"), ("1.000", None, "thousands"), ("10", 20, "out of 10")],
)
def test_a_doubtful_maximum_is_refused(fill, maximum, given, message):
    with pytest.raises(ConfigError, match=message):
        fill(CANVAS.format("").replace("10.00", maximum), [ZOE_CANVAS], max_points=given)


def test_a_table_of_ones_own_takes_the_labs_points(fill):
    text = "Login,Name,Lab 1,Lab 2,Lab 3\ns1,Zoë Example,,{},10\ns2,Bob Sample,,,10\n"
    assert fill(text.format(""), ["s1.ipynb"])[0] == text.format("7")


@pytest.mark.parametrize("form", ["Percentage", "Prozent", "Pourcentage"])
def test_percentages_are_percentages(fill, form):
    text = COURSE.format(f"Lab 02 ({form}),Lab 02 (Feedback)").replace(",-,-", ",-,,-")
    _, filled = fill(text, [ZOE_MOODLE])
    assert column_of(filled, 3) == ["70", "-"] and "as percentages" in filled.notes[0]
    text = text.replace("b2@example.org,-", "b2@example.org,55.50 %")
    assert column_of(fill(text, [ZOE_MOODLE])[1], 3) == ["70 %", "55.50 %"]


def test_one_item_in_several_forms_needs_a_choice(fill):
    text = COURSE.format("Assignment: Lab 2 (Real),Assignment: Lab 2 (Percentage)").replace(",-,", ",-,-,")
    with pytest.raises(ConfigError, match="several columns"):
        fill(text, [ZOE_MOODLE], column="Lab 2")
    assert fill(text, [ZOE_MOODLE], column="Lab 2 (Real)", max_points=20)[1].rows[1][3:5] == ["14", "-"]


@pytest.mark.parametrize(
    "text",
    [
        COURSE.format("Lab 2 (Letter)"),
        COURSE.format("Lab 2 (Real)").replace("b2@example.org,-", "b2@example.org,Competent"),
        'Identifier,Full name,Status,Grade,Scale\nParticipant 11,Zoë Example,Submitted,,"Fail\nPass"\n',
        MOODLE.format("3").replace(";;", ";3;").replace("25,00", '"1\n2\n3"').replace("Bestwertung", "Skala"),
    ],
)
def test_letters_and_scales_get_no_numbers(fill, text):
    copy, filled = fill(text, [ZOE_MOODLE], max_points=10)
    assert copy == text and "letters or the steps of a scale" in filled.notes[0]


@pytest.mark.parametrize("name", ["zoe_example", "Example, Zoë", "zoe@example.org", "zoe"])
def test_a_plain_folder_is_matched_by_name(fill, name):
    assert fill(MOODLE.format(""), [f"{name}.ipynb"])[0] == MOODLE.format("17,50")


def test_a_doubtful_match_is_listed_and_not_guessed(fill):
    text = MOODLE.format("").replace("Bob Sample", "Zoë Example")
    copy, filled = fill(text, ["Zoë Example.ipynb", "bob.ipynb", "bob@example.org.ipynb"])
    assert copy == text and len(filled.unmatched) == 3


@pytest.mark.parametrize(
    ("in_book", "in_download", "agree"),
    [
        ("Søren Łuk-Example", "Soren Luk Example", True),
        ("Zoë O'Example", "OExample Zoe", True),
        ("Ana de la Cruz Example", "de la Cruz Example Ana", True),
        ("Zoë B. Example", "Zoë Example", True),
        ("Zoë Example", "zexample Zoë Example", True),
        ("例 子", "例子", True),
        ("Zoë Example", "Teilnehmerin", True),
        ("Zoë Example", "Bob Example", False),
        ("Zoë Example", "Zoë", False),
        ("Zoë Example", "Team Red", False),
        ("例 子", "🔥", False),
    ],
)
def test_the_name_must_agree_with_the_id(fill, in_book, in_download, agree):
    _, filled = fill(MOODLE.format("").replace("Zoë Example", in_book), folders(**{f"{in_download}_11": 10}))
    assert column_of(filled, 4) == ["25" * agree, ""] and bool(filled.unmatched) != agree


PEOPLE = [("Ann A", "Team Red"), ("Bo B", "Team Red"), ("Cy C", "R&D_1/2"), ("Di D", "Default group")]


@pytest.mark.parametrize("group", ["Group", "Gruppe"])
def test_a_teams_mark_goes_to_its_members(fill, group):
    files = folders(**{"Team Red_3": 9, "Ramp;D 12_1": 5, "Default group": 2, "Team Gone_2": 1})
    _, filled = fill(worksheet(*PEOPLE, ("Ed E", "Team Red, Team Gone"), group=group), files)
    assert column_of(filled, 4) == ["9", "9", "5", "2", ""]
    assert [line[:24] for line in filled.unmatched] == ["Team Gone (id 2 is Bo B "]
    assert filled.absent == ["Ed E Participant 5 (Team Red, Team Gone)"]


def test_any_table_may_have_groups_and_its_names_anywhere(fill):
    text = "Email,Lab 2,Team,Surname,Middle name,First name\na@x,,Red,A,,Ann\nb@x,,Red,B,,Bo\nc@x,,,C,,Cy\n"
    assert column_of(fill(text, folders(**{"Red_1": 4, "Cy C_2": 6}))[1], 1) == ["4", "4", "6"]


def test_older_moodle_gives_each_member_a_copy(fill):
    files = folders(**{"Team Red-Ann A_1": 9, "Team Red-Participant_2": 9, "Team Red-Cy C_3": 9})
    _, filled = fill(worksheet(*PEOPLE), files)
    assert column_of(filled, 4) == ["9", "9", "", ""] and len(filled.unmatched) == 1


def test_teams_whose_names_are_alike_stay_apart(fill):
    teams = ["Team 12", "Team 1-2", "Team 2-1", "Team 1", "Team 1+", "🔥", "🚀", ".NET"]
    text = worksheet(*((f"Ann {n}", team) for n, team in enumerate(teams)))
    files = folders(**{f"{team}_{len(teams) - n}": n for n, team in enumerate(teams)})
    assert column_of(fill(text, files)[1], 4) == [*"01234567"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (worksheet(*PEOPLE), ["Team Red_3", "Team Red_4"]),
        (worksheet(*PEOPLE, ("Ed E", "Default group")), ["Default group"]),
        (worksheet(*PEOPLE, ("Ed E", "Team/ Red")), ["Team Red_3"]),
        (worksheet(*PEOPLE, ("Ed E", "Ann A")), ["Ann A_1"]),
        (worksheet(*PEOPLE).replace("Participant 4", "Participant 3"), ["Ramp;D 12_1", "Default group"]),
        (worksheet(*PEOPLE, group="Room"), ["Team Red_3"]),
        (COURSE.format("Lab 2 (Percentage)"), ["Zoë_1", "Team Red_2"]),
    ],
)
def test_a_doubtful_team_is_listed_and_not_guessed(fill, text, names):
    copy, filled = fill(text, folders(**dict.fromkeys(names, 7)))
    assert copy == text and len(filled.unmatched) == len(names)


def test_blind_marking(fill):
    text = "Identifier,Status,Grade,Maximum Grade\nParticipant 1,Submitted,,10\nParticipant 2,Submitted,,10\n"
    assert column_of(fill(text, folders(Participant_1=3, Participant_2=4))[1], 2) == ["3", "4"]
    assert fill(text, folders(Red_1=3))[0] == text
    text = text.replace("Status", "Status,Group").replace("Submitted", "Submitted,Red")
    assert column_of(fill(text, folders(Red_1=3))[1], 3) == ["3", "3"]


@pytest.mark.parametrize(
    ("file", "advice"),
    [
        ("teamred_11_901_lab.ipynb", "each student individually"),
        ("team_11_12_901_lab.ipynb", "each student individually"),
        ("anon_aB3xZ_900001_lab.ipynb", "anonymous"),
        ("LATE_anon_00011_900001_lab.ipynb", "anonymous"),
    ],
)
def test_canvas_groups_and_anonymous_downloads_are_reported(fill, file, advice):
    copy, filled = fill(CANVAS.format(""), [file])
    assert copy == CANVAS.format("") and advice in filled.unmatched[0]


def test_another_table_is_refused(fill):
    with pytest.raises(ConfigError, match=r"not a Canvas gradebook.*no column for lab 02"):
        fill("fruit,price\napple,3\n", [ZOE_CANVAS])
