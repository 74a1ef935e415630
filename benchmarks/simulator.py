"""How often the simulator ends in the right state: python benchmarks/simulator.py SET... [--failures]"""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver

from course_lib import FakeLLM, command_supervisor, make_worker, swarm, tool_supervisor
from course_lib.shop import Shop, build_team

SETS = Path(__file__).parent / "requests"
PATTERNS = ("command", "tool", "swarm")
CRASH, UNASKED = "raised", "made an unasked change:"
OWN_ROWS = ("conversation", "project", "beyond")
Effects = list[dict[str, Any]]
Run = tuple[Path, dict[str, Any], dict[str, str | None]]  # A domain, a request and each pattern's problem.


def same(expected: dict[str, Any], args: dict[str, Any]) -> bool:
    return all(
        args.get(name) == value or str(args.get(name)).lower() == str(value).lower()
        for name, value in expected.items()
    )


def brief(effects: Effects) -> list[tuple[Any, ...]]:
    return [(effect["tool"], *effect["args"].values()) for effect in effects]


def make_tool(spec: dict[str, Any], effects: Effects) -> StructuredTool:
    def run(**args: Any) -> str:
        reply = next((reply for reply in spec["replies"] if same(reply["when"], args)), {"say": "Not found."})
        if reply.get("effect"):
            effects.append({"tool": spec["name"], "args": args})
        text = reply["say"]
        for name, value in args.items():
            text = text.replace(f"{{{name}}}", str(value))
        return text

    required = [name for name in spec["parameters"] if name not in spec.get("optional", ())]
    schema = {"type": "object", "properties": spec["parameters"], "required": required}
    return StructuredTool(name=spec["name"], description=spec["description"], args_schema=schema, func=run)


def make_team(
    domain: dict[str, Any], pattern: str, saver: Any = None
) -> tuple[Runnable, Callable[[], Effects]]:
    """A fresh team, and a function that says what it has changed."""
    model = FakeLLM()
    if "workers" not in domain:
        shop = Shop()
        team = build_team(pattern, shop, model=model, checkpointer=saver)
        return team, lambda: [{"tool": "issue_refund", "args": {"order_id": paid}} for paid in shop.refunds]
    effects: Effects = []
    workers = [
        make_worker(
            spec["name"],
            model,
            [make_tool(tool, effects) for tool in spec["tools"]],
            prompt=spec["prompt"],
            description=spec.get("description"),
        )
        for spec in domain["workers"]
    ]
    if pattern == "swarm":
        return swarm(workers, entry=workers[0].name, checkpointer=saver), lambda: effects
    supervise = command_supervisor if pattern == "command" else tool_supervisor
    return supervise(model, workers, checkpointer=saver), lambda: effects


def problem(domain: dict[str, Any], request: dict[str, Any], pattern: str) -> str | None:
    """What went wrong in one run, if anything."""
    turns = request["text"] if isinstance(request["text"], list) else [request["text"]]
    team, changed = make_team(domain, pattern, InMemorySaver() if len(turns) > 1 else None)
    try:
        for turn in turns:
            state = team.invoke({"messages": [("user", turn)]}, {"configurable": {"thread_id": "1"}})
    except Exception as error:
        return f"{CRASH} {error!r}"
    answer = state["messages"][-1].text
    effects, wanted = changed(), request["effects"]
    made = all(any(e["tool"] == w["tool"] and same(w["args"], e["args"]) for e in effects) for w in wanted)
    said = all(fact.lower() in answer.lower() for fact in request["mentions"])
    if made and said and len(effects) == len(wanted):
        return None
    is_unasked = Counter(e["tool"] for e in effects) - Counter(w["tool"] for w in wanted)
    return f"{UNASKED if is_unasked else 'did'} {brief(effects)}, said {answer!r}"


def run_domain(path: Path) -> list[Run]:
    domain = json.loads(path.read_text(encoding="utf-8"))
    return [
        (path, r, {pattern: problem(domain, r, pattern) for pattern in PATTERNS}) for r in domain["requests"]
    ]


def print_failure(path: Path, request: dict[str, Any], problems: dict[str, str | None]) -> None:
    if wrong := [pattern for pattern in PATTERNS if problems[pattern]]:
        print(f"{path.stem} {' '.join(wrong)}: {request['text']}")
        print(f"    wanted {brief(request['effects']) or request['mentions']}, {problems[wrong[0]]}")


def print_table(runs: list[Run]) -> None:
    right: Counter[tuple[str, str]] = Counter()
    total: Counter[str] = Counter()
    for path, request, problems in runs:
        kind = request["kind"]
        one_line = ("shop",) if path.stem == "shop" else ("other domains", f"  {kind}")
        for group in (kind,) if kind in OWN_ROWS else one_line:
            total[group] += 1
            right.update((group, pattern) for pattern in PATTERNS if not problems[pattern])
            right[group, "all three"] += not any(problems.values())
    columns = (*PATTERNS, "all three")
    print(f"{'':16}{'requests':>9}" + "".join(f"{column:>11}" for column in columns))
    for group in sorted(
        total, key=lambda group: (group != "shop", group in OWN_ROWS, group.startswith(" "), group)
    ):
        shares = "".join(f"{right[group, column] / total[group]:11.1%}" for column in columns)
        print(f"{group:16}{total[group]:9}{shares}")
    problems_met = [text for _, _, problems in runs for text in problems.values() if text]
    unasked, crashed = (sum(text.startswith(start) for text in problems_met) for start in (UNASKED, CRASH))
    print(
        f"Of {len(PATTERNS) * len(runs)} runs, {unasked} made a change that was not wanted and {crashed} raised."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = sorted(path.name for path in SETS.iterdir() if path.is_dir())
    parser.add_argument("sets", nargs="+", choices=names)
    parser.add_argument("--failures", action="store_true", help="print each request that went wrong")
    parser.add_argument("--jobs", type=int, help="how many processes to use (default: one for each core)")
    options = parser.parse_args()
    paths = [path for name in options.sets for path in sorted((SETS / name).glob("*.json"))]
    with ProcessPoolExecutor(options.jobs) as pool:
        runs = [run for domain in pool.map(run_domain, paths) for run in domain]
    if options.failures:
        for run in runs:
            print_failure(*run)
    print_table(runs)


if __name__ == "__main__":
    main()
