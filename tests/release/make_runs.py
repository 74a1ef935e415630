"""Pin a release's cassettes and paused threads. scripts/pin_release.py runs this on the release's own library."""

import shutil

from langgraph.checkpoint.sqlite import SqliteSaver

from course_lib import FakeLLM, Recording, Replay, call
from course_lib.shop import CENTRAL_REQUEST, Shop, build_team
from course_lib.views import watch
from tests.release.pins import course, dump, restore, write_entries
from tests.release.programs import (
    DECISIONS,
    FOLLOW_UP,
    PATTERNS,
    PAUSING,
    REFUND,
    outcome,
    pausing_team,
    send,
    thread_content,
)

# So that the planner queries, searches, joins and checks, and pauses while other specialists have reported.
FOR_THE_DESK = "What is the status of order 12345? How long is the warranty? Refund order 24680."


def pin_runs(pins):
    for name in ("cassettes", "threads"):
        (pins / name).mkdir()
    write_entries(
        pins / "cassettes.json", {kind: pin_cassette(kind, pins / "cassettes") for kind in PATTERNS}
    )
    shutil.copy("single.md", pins / "cassettes")
    write_entries(pins / "threads.json", {name: pin_thread(name, pins / "threads") for name in PAUSING})


def pin_cassette(kind, folder):
    request = FOR_THE_DESK if kind == "planner" else CENTRAL_REQUEST
    course("record", f"{kind}.json", "--kind", kind, "--request", request)
    shop, replay = Shop(), Replay(shutil.copy(f"{kind}.json", folder))
    trace = watch(build_team(kind, shop, model=replay, classifier=replay.classifier), request)
    return {"request": request, "outcome": outcome(trace, shop)}


def puts_it_off(request):
    """Acts only after a judge has sent it back."""
    if (last := request.messages[-1]).type == "tool":
        return last.text
    return "Later." if last.text == REFUND else call("issue_refund", order_id="24680")


def pin_thread(name, folder):
    """The thread, and a cassette of how it goes on from each decision."""
    model = FakeLLM(respond=puts_it_off) if name == "reviewed-retry" else FakeLLM()
    recording = Recording()
    with SqliteSaver.from_conn_string(f"{name}.db") as saver:
        team = pausing_team(name, Shop(), model, saver)
        # Only the last checkpoint of each graph is written, which keeps the fixture small.
        send(team, FOR_THE_DESK if name == "planner" else REFUND, durability="exit")
        pin = {"paused": thread_content(team)}
    dump(f"{name}.db", folder / f"{name}.sql")
    for choice in DECISIONS if name in ("single", "swarm") else ("approve", "reject"):
        with SqliteSaver.from_conn_string(restore(folder / f"{name}.sql", f"{name}-{choice}.db")) as saver:
            team = pausing_team(name, shop := Shop(), model, saver)
            pin[choice] = outcome(send(team, DECISIONS[choice], callbacks=[recording]), shop)
            if choice == "approve":
                pin["next turn"] = outcome(send(team, FOLLOW_UP, callbacks=[recording]), shop)
    recording.save(folder / f"{name}.json")
    return pin
