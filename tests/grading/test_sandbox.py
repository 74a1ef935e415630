"""`course grade --sandbox`, tried on files and a server that these tests set up."""

import os
import shutil
import socket
import sys
from contextlib import closing

import pytest

from course_lib.classroom.grading.limits import Limits
from course_lib.classroom.marking import Marker
from course_lib.cli import main
from tests.grading.handing_in import LAB, PRIVATE, SOLVED, STARTER, lay_out, rows_in, saved, without
from tests.grading.marks import FULL, WRONG, mark, marks_of, scores

needs_bubblewrap = pytest.mark.skipif(
    not (shutil.which("bwrap") or (sys.platform == "linux" and os.environ.get("COURSE_STRICT"))),
    reason="bubblewrap is not installed",
)


def sandboxed(test):
    return pytest.mark.services(needs_bubblewrap(test))


def grade(folder, out, *more):
    return main(["grade", *map(str, [folder / "in", "--lab", "2", "--out", folder / out, *more])])


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    home = lay_out(tmp_path_factory.mktemp("home"), {"diary.txt": b"private"})
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("HOME", str(home))
        patched.setenv("SOMETHING_OF_MINE", "private")
        limits = Limits(cell_seconds=2, memory=400_000_000)
        with closing(Marker(LAB, limits, rehearse=True, sandbox=True)) as marker:
            marker.home = home
            yield marker


def succeed(marker, statements):
    """Those that raise no error in a notebook."""
    cells = [
        f"import os, subprocess, sys\n{each}\nraise KeyError('done {n}.')"
        for n, each in enumerate(statements)
    ]
    warnings = mark(marker, cells)[1]
    return [each for n, each in enumerate(statements) if f"done {n}." in warnings]


def shell(command):
    return f"subprocess.run({command!r}, shell=True, check=True)"


@sandboxed
def test_only_the_notebooks_own_files_exist(confined):
    paths = [confined.home / "diary.txt", LAB.solution, LAB.folder / "README.md"]
    seen = [f"os.stat({str(path)!r})" for path in paths] + [shell(f"ls '{path}'") for path in paths]
    seen += ["os.environ['SOMETHING_OF_MINE']", shell("cat /proc/*/environ | grep -a SOMETHING_OF_MINE")]
    own = shell("echo mine > own.txt && cat own.txt")
    assert succeed(confined, [*seen, own]) == [own]


@sandboxed
def test_the_solution_is_not_left_in_memory(confined):
    phrase = max(
        (
            line.strip()
            for cell in SOLVED
            for line in cell.split("\n")
            if line.strip() not in "".join(STARTER)
        ),
        key=len,
    )
    search = f"""
import ctypes, re
wanted = re.compile(b"".join(b"[%s]" % re.escape(bytes([n])) for n in {[*phrase.encode()]}))
spans = re.findall(r"(?m)^(\\w+)-(\\w+) rw-p .* 0 +(?:.heap.)?$", open("/proc/self/maps").read())
assert any(wanted.search((ctypes.c_char * (int(b, 16) - int(a, 16))).from_address(int(a, 16))) for a, b in spans)
"""
    assert succeed(confined, [search]) == []
    assert succeed(confined, [f"planted = {phrase!r}\n{search}"])


@sandboxed
def test_the_system_is_read_only(confined):
    places = ["/", "/usr/lib", sys.prefix + "/lib", LAB.folder / "course_lib", "/marking/course/labs/checks"]
    assert succeed(confined, [shell(f"test -w '{place}'") for place in [*places, "."]]) == [
        shell("test -w '.'")
    ]


@sandboxed
def test_a_server_on_this_machine_is_out_of_reach(confined, marker):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()}, 5)"
        attempts = [connect, f"subprocess.run([sys.executable, '-S', '-c', {connect!r}], check=True)"]
        assert succeed(confined, attempts) == []
        assert connect in succeed(marker, attempts)


@sandboxed
@pytest.mark.parametrize("place", ["/tmp/left", "/dev/shm/left", "../../left"])
def test_nothing_that_one_notebook_leaves_reaches_the_next(confined, place):
    assert succeed(confined, [f"open({place!r}, 'w').close()"])
    assert not succeed(confined, [f"os.stat({place!r})"])


@sandboxed
def test_limits_hold_and_one_sandbox_serves_many_notebooks(confined):
    assert mark(confined, SOLVED) == (FULL, "") and not confined.doubts
    server = confined.child
    marks = marks_of(
        confined, ["while True: pass", "heap = b'x' * 400_000_000", "import os; os._exit(0)", *SOLVED]
    )
    assert scores(marks) == FULL and confined.child is server
    assert all(word in str(marks["warnings"]) for word in ("still running", "memory", "ended"))


@sandboxed
@pytest.mark.parametrize("more", [[], ["--no-fork"]])
def test_the_marks_are_the_same_and_the_summary_says_which_it_was(tmp_path, more):
    files = {"in/ann/lab.ipynb": saved([*without("make_waiver"), "from mine import make_waiver"])}
    files["in/ann/mine.py"] = next(cell for cell in SOLVED if "def make_waiver" in cell).encode()
    files |= {} if more else {"in/bob.ipynb": saved(WRONG), "in/cy.ipynb": saved(STARTER)}
    lay_out(tmp_path, files | {"checks/test_02_more.py": PRIVATE.encode()})
    options = ["--checks", tmp_path / "checks", "--jobs", "1"]
    assert grade(tmp_path, "free", *options) == grade(tmp_path, "confined", "--sandbox", *options, *more) == 0
    assert rows_in(tmp_path / "free") == rows_in(tmp_path / "confined")
    assert rows_in(tmp_path / "confined")["ann"]["score"] == "14"
    assert "No sandbox was used" in (tmp_path / "free" / "summary.html").read_text(encoding="utf-8")
    assert "ran in a sandbox" in (tmp_path / "confined" / "summary.html").read_text(encoding="utf-8")


@pytest.mark.skipif(os.name != "posix", reason="the stand-in is a shell script")
@pytest.mark.parametrize(
    ("program", "message"), [("other", "apt install bubblewrap"), ("bwrap", "not allowed here")]
)
def test_where_there_is_no_sandbox_nothing_is_graded(tmp_path, monkeypatch, capsys, program, message):
    lay_out(
        tmp_path, {"in/ann.ipynb": saved(), f"bin/{program}": b"#!/bin/sh\necho not allowed here >&2; exit 1"}
    )
    (tmp_path / "bin" / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert grade(tmp_path, "out", "--sandbox") == 1 and message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
