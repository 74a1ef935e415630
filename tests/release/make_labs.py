"""Pin a release's labs, course folders and grades. scripts/pin_release.py runs this on the release's own library."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.release.pins import course, files_in, lay_out, notebook_of, read_json, write_entries

LAB = "labs/02_workers.ipynb"
PRIVATE = '''\
from course_lib.classroom.expectations import Exercise, expect

safe_waiver = Exercise("safe_waiver", answer="make_waiver")


@safe_waiver.worth(2)
def test_just_over(nb):
    """Refuses a fine just over the limit"""
    waived = []
    nb.make_waiver({"F-1": 10.01}, waived)("F-1")
    expect(not waived, "A fine over the limit was waived.")
'''
GRADEBOOK = """\
Student,ID,SIS Login ID,Section,Lab 02 (501)
    Points Possible,,,,12
"One, Student",101,one,A,
"Two, Student",102,two,A,
"Three, Student",103,three,A,
"""


def pin_labs(checkout, pins):
    solutions = {path.name[:2]: pin_solution(path) for path in sorted(checkout.glob("solutions/*.ipynb"))}
    write_entries(pins / "solutions.json", solutions)

    starter = (checkout / LAB).read_text(encoding="utf-8")
    edited = with_one_answer(starter, solutions["02"]["code"], "def make_waiver(")
    lay_out(Path(), {"edited.ipynb": edited})
    marks = json.loads(course("check", "edited.ipynb", "--json", status=1))
    write_entries(pins / "lab.json", {"starter": starter, "edited": edited, "marks": marks})

    pin_course_folder(checkout, pins)
    pin_grades(pins, notebook_of(solutions["02"]["code"]), edited)
    pin_autograder(pins)


def pin_solution(path):
    marks = json.loads(course("check", path, "--json"))
    code = ["".join(cell["source"]) for cell in read_json(path)["cells"] if cell["cell_type"] == "code"]
    return {"points": {each["name"]: each["max_score"] for each in marks["exercises"]}, "code": code}


def with_one_answer(starter, solution, start):
    notebook = json.loads(starter)
    (cell,) = (c for c in notebook["cells"] if c["cell_type"] == "code" and start in "".join(c["source"]))
    cell["source"] = next(source for source in solution if start in source)
    return json.dumps(notebook, ensure_ascii=False)


def pin_course_folder(checkout, pins):
    """The release lays out a shortened edition, which is small and is sure to differ from any later one."""
    edition = Path("edition").resolve()
    for name in ("course_lib", "labs", "solutions"):
        shutil.copytree(checkout / name, edition / name)
    short = notebook_of(["print('An earlier edition.')"])
    notebooks = ["chapters/00_start_here.ipynb", "chapters/01_too_many_tools.ipynb"]
    notebooks += [f"solutions/{path.name}" for path in checkout.glob("solutions/*.ipynb")]
    lay_out(edition, dict.fromkeys(notebooks, short) | {"README.md": "## Chapters\n"})
    init = [sys.executable, "-m", "course_lib", "init", "folder"]
    subprocess.run(init, env=os.environ | {"PYTHONPATH": str(edition)}, check=True)
    kept = (".course.json", "README.md", "chapters/", "labs/01", "labs/02", "labs/03")
    files = {name: text for name, text in files_in(Path("folder")).items() if name.startswith(kept)}
    write_entries(pins / "course_folder.json", files)


def pin_grades(pins, solved, partly_solved):
    handed_in = {"onestudent_101_9001": solved, "twostudent_LATE_102_9002": partly_solved}
    handed_in["threestudent_103_9003"] = ""
    files = {f"submissions/{name}_lab.ipynb": text for name, text in handed_in.items()}
    folder = lay_out(Path("class"), files | {"private/test_02_more.py": PRIVATE, "export.csv": GRADEBOOK})
    os.chdir(folder)
    command = "grade submissions --lab 02 --out out --checks private --gradebook export.csv --jobs 1"
    course(*command.split())
    os.chdir("..")
    write_entries(pins / "grading.json", {"command": command, "files": files_in(folder)})


def pin_autograder(pins):
    course("export", "gradescope", "02", "--out", "autograder.zip", "--checks", "class/private")
    with zipfile.ZipFile("autograder.zip") as archive:
        kept = ("autograder.json", "run_autograder", "private/test_02_more.py")
        files = {name: archive.read(name).decode() for name in kept}
        write_entries(pins / "autograder.json", {"comment": archive.comment.decode(), "files": files})
