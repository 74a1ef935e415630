"""What runs on Gradescope: it marks the one submission, and writes results.json."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from course_lib.classroom.catalogue import Lab, lab_named
from course_lib.classroom.grading.archives import in_folder
from course_lib.classroom.grading.choosing import choose
from course_lib.classroom.grading.findings import Marks
from course_lib.classroom.grading.gradescope import UNFINISHED, VERSION, no_marks, results
from course_lib.classroom.grading.limits import Limits
from course_lib.classroom.marking import Marker
from course_lib.errors import ConfigError
from course_lib.files import read_document, write_whole

# Gradescope's smallest container has 768 MB, of which the marker needs some, and ends a run after ten minutes.
LIMITS = Limits(memory=450_000_000, clock_seconds=480)


def main(root: Path) -> None:
    settings = read_document(root / "source" / "autograder.json", "autograder", VERSION, 10_000)
    lab = lab_named(settings["lab"])
    lab = lab.with_private(root / "source" / "private") if settings["private"] else lab
    (path := root / "results" / "results.json").parent.mkdir(exist_ok=True)
    write_whole(path, json.dumps(no_marks(lab, UNFINISHED)).encode())
    try:
        outcome = _mark(lab, root)
    except ConfigError as error:
        outcome = no_marks(lab, f"This could not be marked. {error}")
    write_whole(path, json.dumps(outcome).encode())


def _mark(lab: Lab, root: Path) -> dict[str, Any]:
    name, notebook = choose([entry for entry in in_folder(root / "submission") if entry.read], lab)
    with closing(Marker(lab, LIMITS, hidden=[root / "results"])) as marker:
        marks = marker.mark(notebook)
    tests = [test for result in marks["exercises"] for test in _tests(result)]
    return results("\n".join([f"Marked {name}.", *marks["warnings"][:30]]), tests)


def _tests(result: Marks) -> Iterator[dict[str, Any]]:
    for private, suffix, visibility in ((False, "", "visible"), (True, " (private)", "after_published")):
        if parts := [part for part in result["parts"] if part["private"] == private]:
            lines = [f"{'✗' if p['problem'] else '✓'} {p['goal']}\n{p['problem']}".strip() for p in parts]
            score = sum(part["points"] for part in parts if not part["problem"])
            most = sum(part["points"] for part in parts)
            name, output = result["name"] + suffix, "\n".join(lines)
            yield {
                "name": name,
                "score": score,
                "max_score": most,
                "output": output,
                "visibility": visibility,
            }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
