"""`course grade` beside nbgrader, and against a cold import of LangChain: python benchmarks/grading.py --help

Every notebook is a full answer, which is the slowest kind to mark, and no two have the same code.
"""

import argparse
import csv
import os
import re
import shutil
import statistics
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import nbformat
import psutil
from cold_start import cold_import

from course_lib.classroom.catalogue import Lab, all_labs, lab_named
from course_lib.classroom.grading.limits import Limits
from course_lib.classroom.marking import Marker
from course_lib.classroom.notebooks import KERNEL, parse, read

ROOT = Path(__file__).resolve().parent.parent


def answer(lab: Lab, number: int) -> nbformat.NotebookNode:
    """The solution as saved, outputs and `check` cells included, with a statement of its own in each function."""
    notebook = nbformat.read(lab.solution, 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = re.sub(r"(?m)^( +)return\b", rf"\1mine = {number}; return", cell.source)
            cell.source += f"\nstudent = {number}"
    return notebook


def ours(lab: Lab, count: int, jobs: int, folder: Path, *flags: str) -> tuple[float, float]:
    """Seconds for the whole command, and the peak memory of all its processes in MB."""
    (folder / "in").mkdir(parents=True)
    for number in range(count):
        text = nbformat.v4.writes(answer(lab, number))
        (folder / "in" / f"student{number}.ipynb").write_text(text, encoding="utf-8")
    options = [folder / "in", "--lab", lab.number, "--out", folder / "out", "--jobs", str(jobs), *flags]
    started, peak, quiet = perf_counter(), 0, subprocess.DEVNULL
    command = [sys.executable, "-m", "course_lib", "grade", *options]
    process = psutil.Popen(command, cwd=ROOT, stdout=quiet, stderr=quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            process.wait(0.5)
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
    taken = perf_counter() - started
    with (folder / "out" / "grades.csv").open(encoding="utf-8") as file:
        assert sum(row["score"] == row["max_score"] for row in csv.DictReader(file)) == count
    shutil.rmtree(folder)
    return taken, peak / 1e6


def beside_busy_processes(jobs: int, folder: Path) -> None:
    """Marks two copies of each solution at once, and fails unless both get full marks."""
    spin = [sys.executable, "-c", "while True: pass"]
    busy = [subprocess.Popen(spin) for _ in range(6 * (os.cpu_count() or 1))]
    try:
        for lab in all_labs():
            taken, _ = ours(lab, 2, jobs, folder)
            print(
                f"Lab {lab.number} beside {len(busy)} busy processes: full marks, {taken:.0f} s", flush=True
            )
    finally:
        for process in busy:
            process.kill()


def for_nbgrader(lab: Lab, number: int) -> nbformat.NotebookNode:
    """The same answers and the same checks, each run once, in a test cell an exercise."""
    cells = [cell for cell in answer(lab, number).cells if cell.cell_type == "code"]
    cells = [nbformat.v4.new_code_cell(c.source) for c in cells if not c.source.startswith("check(")]
    cells.append(
        nbformat.v4.new_code_cell(
            "import inspect, pathlib, runpy, tempfile, types\n"
            f"_checks, _nb = runpy.run_path({str(lab.checks)!r}), types.SimpleNamespace(**globals())\n"
            "def _run(name):\n"
            "    for test in _checks.values():\n"
            "        if inspect.isfunction(test) and any(m.args[0].name == name for m in getattr(test, 'pytestmark', ())):\n"  # noqa: E501
            "            test(*[_nb, pathlib.Path(tempfile.mkdtemp(dir='.'))][: test.__code__.co_argcount])"
        )
    )
    for exercise, points in lab.points.items():
        flags = {"grade": True, "solution": False, "locked": True, "task": False, "schema_version": 3}
        marks = {"nbgrader": flags | {"grade_id": exercise.name, "points": points}}
        cells.append(nbformat.v4.new_code_cell(f"_run({exercise.name!r})", metadata=marks))
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL | {"name": "course"}})


def nbgrader(program: str, lab: Lab, count: int, folder: Path) -> float:
    """Seconds for one `nbgrader autograde`, which marks one notebook at a time."""
    places = {"source/lab": 0} | {f"submitted/student{n}/lab": n for n in range(count)}
    for place, number in places.items():
        (folder / place).mkdir(parents=True)
        nbformat.write(for_nbgrader(lab, number), folder / place / "lab.ipynb")
    environment = os.environ | {"JUPYTER_PATH": str(folder / "share" / "jupyter"), "COURSE_MODEL": "fake"}
    environment["PATH"] += os.pathsep + os.path.dirname(program)  # It runs alembic from there.

    def run(*command: object) -> None:
        subprocess.run([*map(str, command)], cwd=folder, env=environment, check=True, capture_output=True)

    run(sys.executable, "-m", "ipykernel", "install", "--prefix", folder, "--name", "course")
    run(program, "generate_assignment", "lab")
    started = perf_counter()
    run(program, "autograde", "lab")
    taken = perf_counter() - started
    run(program, "export")
    with (folder / "grades.csv").open(encoding="utf-8") as file:
        assert sum(float(row["score"]) == sum(lab.points.values()) for row in csv.DictReader(file)) == count
    return taken


def one_at_a_time(lab: Lab, rounds: int = 3) -> float:
    """Median seconds for one more submission, on one core."""
    times = []
    with closing(Marker(lab, Limits(), rehearse=True)) as marker:
        marker.mark(read(lab.starter))
        for number in range(rounds):
            notebook = parse(nbformat.v4.writes(answer(lab, number)).encode(), "answer")
            started = perf_counter()
            marks = marker.mark(notebook)
            times.append(perf_counter() - started)
            assert marks["score"] == marks["max_score"], marks
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nbgrader", metavar="PROGRAM", help="nbgrader, in an environment of its own")
    parser.add_argument("--lab", default="03", help="for the comparison (default: 03)")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--nbgrader-count", type=int, default=10)
    parser.add_argument("--large-lab", default="12", help="for ten times the count (default: 12)")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument(
        "--parts", nargs="+", default=["rate", "scale", "labs"], help="default: rate scale labs; also busy"
    )
    options = parser.parse_args()
    lab, count, unit = (
        lab_named(options.lab),
        options.count,
        statistics.median(cold_import() for _ in range(5)),
    )
    print(f"A cold import takes {unit:.2f} s. Jobs: {options.jobs}.", flush=True)

    def measure(lab: Lab, count: int, *flags: str) -> float:
        taken, peak = ours(lab, count, options.jobs, Path(folder, "ours"), *flags)
        each = taken / count
        print(
            f"Lab {lab.number} x {count}",
            *flags,
            f"{taken:.1f} s, {each:.3f} s each = {each / unit:.2f} imports, {peak:.0f} MB",
            flush=True,
        )
        return each

    with TemporaryDirectory() as folder:
        if "rate" in options.parts:
            each = measure(lab, count)
            if shutil.which("bwrap"):
                measure(lab, count, "--sandbox")
            if options.nbgrader:
                few = options.nbgrader_count
                theirs = nbgrader(options.nbgrader, lab, few, Path(folder, "theirs")) / few
                print(
                    f"nbgrader, lab {lab.number} x {few}: {theirs:.2f} s each, {theirs / each:.1f} times ours"
                )
        if "busy" in options.parts:
            beside_busy_processes(options.jobs, Path(folder, "busy"))
        for size in (count, 10 * count) if "scale" in options.parts else ():
            measure(lab_named(options.large_lab), size)
    for lab in all_labs() if "labs" in options.parts else ():
        each = one_at_a_time(lab)
        print(f"Lab {lab.number} on one core: {each:.2f} s each = {each / unit:.2f} imports", flush=True)


if __name__ == "__main__":
    main()
