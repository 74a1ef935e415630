"""A made-up class, and the downloads and exports that Canvas and Moodle would give for it."""

import csv
import io
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Decimal

FIRST = ["Zoë", "José", "Søren", "Ann Marie", "Wei", "Łucja", "Jean-Luc", "伟", "Мария", "Sam"]
LAST = ["Example", "O'Sample", "de la Prueba", "Müller-Test", "Nguyễn", "例", "Wei", "Sam"]
TEAMS = ["Team {}", "Team {}-1", "R&D {}", "Équipe_{}", "Lab 12: group {}"]
DECOYS = [
    "Lab 1",
    "Lab 2",
    "Lab112",
    "Pre-lab {n} quiz",
    "Lab {n}.5 bonus",
    "Lab {n}b",
    "Lab {n} resubmission",
]


@dataclass
class Person:
    id: int
    first: str
    last: str
    team: str
    team_id: int
    work: int | str  # A score, "absent" or "unreadable". A team's members have the same.
    late: bool
    closed: bool  # Excused in Canvas, and locked in Moodle.
    earlier: str


def make_class(random, size, scores):
    """Teams' ids are students' ids too, and there are few names, so many have namesakes."""
    ids, people = random.sample(range(1, size + 1), size), []
    while ids:
        team_id = len(people) + 1
        team, work = (
            random.choice(TEAMS).format(team_id),
            random.choice([*scores, *scores, "absent", "unreadable"]),
        )
        for _ in range(min(len(ids), random.randint(1, 4))):
            name = random.choice(FIRST), random.choice(LAST)
            late, closed, earlier = (
                random.random() < 0.2,
                random.random() < 0.1,
                random.choice(["", "", "1.25"]),
            )
            people.append(Person(ids.pop(), *name, team, team_id, work, late, closed, earlier))
    random.shuffle(people)
    return people


def mark_of(person, most, maximum):
    """What the person's cell should hold at the end."""
    if person.closed or isinstance(person.work, str):
        return person.earlier
    mark = (Decimal(person.work) * maximum / most).quantize(Decimal("0.01"), ROUND_HALF_EVEN)
    return str(mark).removesuffix(".00")


def canvas_download(people):
    """Each file's name, with the work in it."""
    files = {}
    for p in people:
        name = re.sub(r"\W", "", f"{p.last}, {p.first}".lower()) + "_LATE" * p.late
        files[f"{name}_{p.id}_{70000 + p.id}_lab_12_final-1.ipynb"] = p.work
    return {name: work for name, work in files.items() if work != "absent"}


def moodle_download(people, form):
    def prefix(p):
        team = p.team.replace("&", "&amp;")
        name, number = {
            "teams": (team, p.team_id),
            "copies": (f"{p.team}-{p.first} {p.last}", p.id),
            "alone": (f"{p.first} {p.last}", p.id),
            "blind": ("Participant", p.id),
        }[form]
        return re.sub(r"[&':/]", "", name.replace("_", " ")) + f"_{number}"

    return {f"{prefix(p)}_assignsubmission_file/lab.ipynb": p.work for p in people if p.work != "absent"}


def canvas_export(people, lab, maximum, mark):
    titles = [f"{title.format(n=lab)} ({50 + n})" for n, title in enumerate(DECOYS) if title != f"Lab {lab}"]
    blanks, others = [""] * len(titles), ["5.00"] * len(titles)
    own = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    rows = [
        [*own, *titles, f"Lab {lab} (99)", f"Lab {lab} Current Score"],
        ["", "", "", "", "", *blanks, "Manual Posting", ""],
        ["    Points Possible", "", "", "", "", *others, f"{maximum}.00", "(read only)"],
    ]
    for p in people:
        who = [f"{p.last}, {p.first}", str(p.id), f"00{p.team_id}", f"s{p.id + 1}", "Section A"]
        rows.append([*who, *[p.earlier] * len(titles), "EX" if p.closed else mark(p), "50.00"])
    return rows


def moodle_worksheet(people, maximum, mark, form):
    header = ["Identifier", "Full name", "Email address", "Status", "Group", "Grade", "Maximum Grade"]
    rows = [[*header, "Grade can be changed", "Last modified (grade)", "Feedback comments"]]
    for p in people:
        who = [f"Participant {p.id}", f"{p.first} {p.last}", f"s{p.id + 1}@example.org"]
        status = "No submission" if p.work == "absent" else "Submitted for grading"
        rest = [f"{maximum}.00", "No" if p.closed else "Yes", "-", 'See "Lab 2",\nand ask.' * p.late]
        rows.append([*who, status, p.team, mark(p), *rest])
    hidden = {"alone": [4], "blind": [1, 2, 4]}.get(form, [])
    return [[cell for n, cell in enumerate(row) if n not in hidden] for row in rows]


def as_csv(rows, separator=","):
    """With semicolons come decimal commas."""
    if separator == ";":
        rows = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode("utf-8-sig")
