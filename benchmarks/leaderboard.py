"""The simulator on the Berkeley Function Calling Leaderboard: python benchmarks/leaderboard.py FOLDER

FOLDER holds the leaderboard's BFCL_v4_*.json files and its possible_answer/. They are not part of the course.
"""

import argparse
import json
import re
import statistics
from collections import Counter
from pathlib import Path
from time import process_time
from typing import Any

from jsonschema import Draft202012Validator

from course_lib import FakeLLM

SETS = ("multiple", "live_multiple", "irrelevance")
TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


def lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def standard(schema: Any) -> Any:
    """With JSON Schema's names for the leaderboard's types."""
    if not isinstance(schema, dict):
        return schema
    return {
        k: TYPES.get(v, v) if k == "type" and isinstance(v, str) else standard(v) for k, v in schema.items()
    }


def same(value: Any, accepted: Any) -> bool:
    if isinstance(value, dict) and isinstance(accepted, dict):
        return is_whole(value, accepted)
    if isinstance(value, list) and isinstance(accepted, list):
        return len(value) == len(accepted) and all(map(same, value, accepted))
    if isinstance(value, str) and isinstance(accepted, str):
        return re.sub(r"[ ,./\-_*^]", "", value).lower() == re.sub(r"[ ,./\-_*^]", "", accepted).lower()
    return bool(value == accepted)


def is_whole(args: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """An argument may be left out if "" is among its accepted values."""
    options = {name: own if isinstance(own, list) else [own] for name, own in wanted.items()}
    given = all(any(same(value, one) for one in options.get(name, ())) for name, value in args.items())
    return given and all(name in args or "" in own for name, own in options.items())


def measure(folder: Path, name: str, show: bool) -> None:
    key = folder / "possible_answer" / f"BFCL_v4_{name}.json"
    answers = {row["id"]: row["ground_truth"][0] for row in lines(key)} if name != "irrelevance" else {}
    cases, counts, times = lines(folder / f"BFCL_v4_{name}.json"), Counter[str](), []
    for case in cases:
        tools = {(own := f["name"].replace(".", "_")): standard(f) | {"name": own} for f in case["function"]}
        model, started = FakeLLM().bind_tools([*tools.values()]), process_time()
        calls = model.invoke(case["question"][0]).tool_calls
        times.append(process_time() - started)
        counts["invalid"] += sum(
            not Draft202012Validator(tools[c["name"]]["parameters"]).is_valid(c["args"]) for c in calls
        )
        wanted = {tool.replace(".", "_"): args for tool, args in answers.get(case["id"], {}).items()}
        is_right = [call["name"] for call in calls] == [*wanted]
        is_all_right = is_right and all(is_whole(call["args"], wanted[call["name"]]) for call in calls)
        counts.update(function=is_right, whole=is_all_right)
        if show and not is_all_right:
            print(case["id"], case["question"][0][-1]["content"][:300], sep=": ")
            print(f"    wanted {wanted}\n    called {[(call['name'], call['args']) for call in calls]}")
    shares = [f"{counts[what] / len(cases):.1%}" for what in ("function", "whole")]
    result = f"right function {shares[0]}, whole call {shares[1]}" if answers else f"no call {shares[0]}"
    print(
        f"{name}, {len(cases)} cases: {result}; {counts['invalid']} invalid; {statistics.median(times) * 1000:.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--failures", action="store_true", help="print each case that went wrong")
    options = parser.parse_args()
    if absent := [name for name in SETS if not (options.folder / f"BFCL_v4_{name}.json").is_file()]:
        parser.error(f"{options.folder} has no BFCL_v4_{absent[0]}.json. Give the leaderboard's data folder.")
    for name in SETS:
        measure(options.folder, name, options.failures)


if __name__ == "__main__":
    main()
