"""Marking many submissions at once, and only those whose marks are not known already."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from importlib.metadata import version
from pathlib import Path
from queue import LifoQueue

import course_lib
from course_lib.classroom.catalogue import Lab
from course_lib.classroom.checking import given_code
from course_lib.classroom.grading.bare_course import private_files
from course_lib.classroom.grading.choosing import choose
from course_lib.classroom.grading.findings import Marks
from course_lib.classroom.grading.grade import Grade
from course_lib.classroom.grading.limits import Limits
from course_lib.classroom.grading.output import Output
from course_lib.classroom.grading.submissions import Submission
from course_lib.classroom.marking import Marker, Unmarkable
from course_lib.classroom.notebooks import Notebook


def judged_by(lab: Lab, limits: Limits) -> str:
    """A checksum of everything but the notebook that marks depend on."""
    library = Path(course_lib.__file__).parent
    files = [
        lab.checks,
        *(p for kind in ("py", "npz", "md", "json") for p in sorted(library.rglob(f"*.{kind}"))),
    ]
    files += private_files(lab)
    packages = [version(name) for name in ("langchain", "langchain-core", "langgraph")]
    digest = hashlib.sha256(json.dumps([repr(limits), packages, given_code(lab)]).encode())
    for path in files:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


class Batch:
    def __init__(self, lab: Lab, limits: Limits, output: Output, markers: Sequence[Marker]) -> None:
        self.lab, self.output, self.markers = lab, output, markers
        self.judged_by = judged_by(lab, limits)
        self.recalled = 0
        self._idle: LifoQueue[Marker] = LifoQueue()
        self._started: dict[str, Future[Marks]] = {}  # By fingerprint: identical copies are marked once.
        self._running: dict[Future[Marks], tuple[str, list[Grade]]] = {}
        for marker in markers:
            self._idle.put(marker)

    def run(self, submissions: Sequence[Submission], done: Callable[[Grade], object]) -> None:
        pool = ThreadPoolExecutor(len(self.markers))
        try:
            for submission in submissions:
                if grade := self._start(submission, pool):
                    done(grade)
                # Only a few notebooks are in memory at a time.
                for grade in self._finish(leaving=len(self.markers)):
                    done(grade)
            for grade in self._finish(leaving=0):
                done(grade)
        finally:
            for marker in self.markers:
                marker.cancelled.set()
            pool.shutdown(cancel_futures=True)
            for marker in self.markers:
                marker.close()

    def _start(self, submission: Submission, pool: ThreadPoolExecutor) -> Grade | None:
        """Its grade, if that is known without running anything."""
        grade = Grade(submission.student, submission.platform, submission.id, submission.late)
        grade.notes += submission.notes
        try:
            grade.file, notebook = choose(submission.files, self.lab)
        except Unmarkable as error:
            return _to_review(grade, str(error))
        files = {name: hashlib.sha256(data).hexdigest() for name, data in notebook.files.items()}
        facts = [self.judged_by, self.markers[0].sandbox, notebook.code, files]
        fingerprint = hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]
        if fingerprint not in self._started:
            if marks := self.output.recall(fingerprint):
                self.recalled += 1
                return _with_marks(grade, marks)
            self._started[fingerprint] = pool.submit(self._mark, notebook)
        self._running.setdefault(self._started[fingerprint], (fingerprint, []))[1].append(grade)
        return None

    def _mark(self, notebook: Notebook) -> Marks:
        marker = self._idle.get()
        try:
            return marker.mark(notebook)
        finally:
            self._idle.put(marker)

    def _finish(self, leaving: int) -> Iterator[Grade]:
        while len(self._running) > leaving:
            # With a timeout, since on Windows Ctrl+C cannot break an endless wait.
            for future in wait(self._running, 0.5, FIRST_COMPLETED).done:
                fingerprint, grades = self._running.pop(future)
                try:
                    marks = future.result()
                except Unmarkable as error:
                    yield from (_to_review(grade, str(error)) for grade in grades)
                    continue
                if marks["final"] and not self.output.recall(fingerprint):
                    self.output.remember(fingerprint, marks)
                yield from (_with_marks(grade, marks) for grade in grades)


def _with_marks(grade: Grade, marks: Marks) -> Grade:
    if marks["review"]:
        return _to_review(grade, marks["review"])
    grade.marks = marks
    grade.notes += marks["notes"]
    return grade


def _to_review(grade: Grade, cause: str) -> Grade:
    grade.notes.insert(0, cause)
    return grade
