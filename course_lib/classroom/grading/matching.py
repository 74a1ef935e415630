"""Finding the rows of a gradebook that each submission's mark belongs in."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import permutations

from course_lib.classroom.grading.exports import Gradebook, Student
from course_lib.classroom.grading.grade import Grade

CANVAS_GROUP = (
    "Canvas does not say who is in a group. For a group assignment, tick “Assign grades to each student "
    "individually”, and download the submissions again"
)
ANONYMOUS = "it is anonymous. Turn off anonymous grading in Canvas, and download the submissions again"
NEEDS_GROUPS = ". If it is a team, use the assignment's grading worksheet"


class Doubt(Exception):
    """Why a submission has no row that is surely its own."""


def match(book: Gradebook, grades: Sequence[Grade]) -> tuple[dict[int, Grade], list[str]]:
    """The grade for each row that surely has one, and the submissions that are in doubt, with the cause."""
    roster, doubts = _Roster(book), {}
    claims: dict[str | int, list[tuple[Student, Grade]]] = defaultdict(list)
    for grade in grades:
        try:
            for student in roster.owners(grade):
                claims[student.id or student.row].append((student, grade))
        except Doubt as doubt:
            doubts[grade.student] = str(doubt)
    matches = {}
    for (student, grade), *rivals in claims.values():
        if rivals:
            for name in (grade.student, *(rival.student for _, rival in rivals)):
                doubts[name] = f"another submission or row fits {student} too"
        else:
            matches[student.row] = grade
    return matches, [f"{name} ({cause})" for name, cause in doubts.items()]


class _Roster:
    def __init__(self, book: Gradebook) -> None:
        def index(keys: Callable[[Student], Iterable[str]]) -> dict[str, list[Student]]:
            found = defaultdict(list)
            for student in book.students:
                for key in {*keys(student)} - {""}:
                    found[key].append(student)
            return found

        self.platform = book.platform
        self.by_id = index(lambda student: [student.id])
        self.by_team = index(lambda student: [_team_key(student.team)])
        self.by_name = index(lambda student: _spellings(student.names))
        self.by_anything = index(
            lambda student: _spellings(
                [*student.names, *student.logins, *(login.partition("@")[0] for login in student.logins)]
            )
        )

    def owners(self, grade: Grade) -> list[Student]:
        name = grade.student.removesuffix(f"({grade.id})").strip() if grade.id else grade.student
        has_ids = bool(grade.platform) and grade.platform == self.platform
        if has_ids:
            people = [student for student in self.by_id[grade.id] if _agrees(name, student)]
        else:
            # A platform gives full names, so a part of one is not enough: it could be a team's.
            people = (self.by_name if grade.platform else self.by_anything)["".join(_words(name))]
        if team := self.by_team[_team_key(name)]:
            if len({student.team for student in team}) > 1 or any(person not in team for person in people):
                raise Doubt("it fits a team, and another team or student too")
            if grade.platform and not grade.id and len(team) > 1:
                raise Doubt(f"{len(team)} students are in no one team, and any of them may have handed it in")
            return team
        if len(people) == 1:
            return people
        if people:
            raise Doubt(f"fits {len(people)} rows")
        if (grade.platform, name) == ("Canvas", "anon"):
            raise Doubt(ANONYMOUS)
        if not has_ids or not grade.id:
            raise Doubt("no row fits" + NEEDS_GROUPS * (grade.platform == "Moodle" and not has_ids))
        if not (others := self.by_id[grade.id]):
            raise Doubt(
                f"no row has id {grade.id}" + ", and no team has this name" * any(self.by_team.values())
            )
        advice = CANVAS_GROUP if grade.platform == "Canvas" else "The Group column has no team of this name"
        raise Doubt(f"id {grade.id} is {others[0]}, which is another name. {advice}")


def _agrees(name: str, student: Student) -> bool:
    """Whether the name in a download can be that of the student who has its id."""
    names, words = [*student.names, student.alias], _words(name)
    without_accented = [
        text.encode("ascii", "ignore").decode() for text in names
    ]  # As older Canvas wrote it.
    if words and "".join(words) in _spellings([*names, *without_accented]):
        return True
    if student.team:  # Older Moodle gives each member a copy, as `Team-Full Name`.
        before, _, own = _team_key(name).partition(f"{_team_key(student.team)}-")
        return bool(own and not before) and _agrees(own, replace(student, team=""))
    # A site may add a middle name or a login on one side.
    return any(
        len(shorter) > 1 and shorter <= longer
        for text in student.names
        for shorter, longer in permutations([{*words}, {*_words(text)}])
    )


def _fold(text: str) -> str:
    """In lower case, and without accents or strokes."""

    def plain(letter: str) -> str:
        latin = re.match(r"LATIN SMALL LETTER (?:DOTLESS )?(\w\w?)\b", unicodedata.name(letter, ""))
        return latin[1].lower() if latin else "" if unicodedata.combining(letter) else letter

    return "".join(map(plain, unicodedata.normalize("NFKD", text.casefold())))


def _cleaned(text: str) -> str:
    """Without what Moodle removes from a file's name. It escapes `&` first, and so leaves `amp;` behind."""
    return re.sub(r"""amp;|[lg]t;|[&<>"`|':\\/*?]""", "", _fold(html.unescape(text)))


def _team_key(text: str) -> str:
    """Other signs and the order of words count, since `Team 1-2`, `Team 2-1` and `Team 12` all differ."""
    return " ".join(_cleaned(text).replace("_", " ").split())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _cleaned(text))


def _spellings(names: Iterable[str]) -> set[str]:
    """Each name's words run together, in any order, or from any starting point if there are many."""
    spellings: set[str] = set()
    for words in map(_words, names):
        turns = [words[n:] + words[:n] for n in range(len(words))]
        spellings.update(map("".join, permutations(words) if len(words) <= 4 else turns))
    return spellings
