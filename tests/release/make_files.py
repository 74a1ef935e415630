"""Pin the files that a release's library stores. scripts/pin_release.py runs this on the release's own library."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from course_lib import FakeLLM, Memory, Trace, call, make_worker, remembering, save_swarm, swarm
from course_lib.shop import Shop, SqliteShop
from course_lib.views import watch
from tests.release.pins import HERE, course, dump, files_in, lay_out, write_entries
from tests.release.programs import (
    CONTEXT,
    DECISIONS,
    REFUND,
    THREAD,
    pausing_team,
    stored_vector,
    tickets_content,
    trace_content,
)

TICKETS = """\
id,kind,request,turn 2,changes,facts,never
lost,refund,"Order 24680 never came, so refund it.",,24680,249|RF-24680,
price,question,What was in order 12345?,And what did it cost?,,Earbuds;no such fact,RF-12345
"""
LABELLED = "text,label\n" + "".join(
    f"where is parcel {n},orders\nmoney back for {n},refunds\n" for n in "abc"
)


def pin_files(pins):
    pin_traces(pins)
    pin_memory(pins)
    pin_evaluations(pins)

    workers = [make_worker(name, FakeLLM(), prompt="Help.") for name in ("billing", "front", "legal")]
    allowed = {"front": ["billing"], "billing": ["front", "legal"], "legal": []}
    save_swarm(swarm(workers, entry="front", handoffs=allowed, max_handoffs=3), pins / "swarm.json")

    SqliteShop("shop.db").refund("24680", 100)
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("INSERT INTO orders VALUES ('55555', 'Crème Jug', 30, 'delivery failed', 'ben')")
    dump("shop.db", pins / "shop.sql")


def pin_traces(pins):
    trace = Trace()
    for name in ("reviewed-swarm", "tool"):
        team = pausing_team(name, Shop(), FakeLLM(), InMemorySaver())
        for value in ({"messages": [("user", REFUND)]}, Command(resume=DECISIONS["approve"])):
            team.invoke(value, {**THREAD, "callbacks": [trace]})
    trace.save(pins / "trace.json")
    paths = {
        "trace.json": pins / "trace.json",
        "../../views/trace_v1.json": HERE.parent / "views/trace_v1.json",
    }
    write_entries(
        pins / "traces.json", {name: trace_content(Trace.load(path)) for name, path in paths.items()}
    )


def pin_memory(pins):
    clerk = make_worker("clerk", FakeLLM(respond=lambda request: "Noted."), prompt="Help.")
    memory = Memory(window=1, similar=1, model=FakeLLM(respond=extract_facts))
    private = Memory(shared=False, store=memory.store)
    watch(remembering(clerk, memory), "My keyboard is Swedish.", "Is it raining?", context=CONTEXT)
    watch(remembering(clerk, private), "Hej då.", context={"customer": "ben"})
    items = [[item.namespace, item.key, item.value] for item in memory.store.search(("memory",), limit=100)]
    write_entries(pins / "memory.json", {"items": items, "vector": stored_vector()})


def extract_facts(request):
    said = request.messages[-1].text
    return call(request.schema.name, facts=[said] if said.startswith("My ") else [])


def pin_evaluations(pins):
    folder = lay_out(Path("evaluations"), {"tickets.csv": TICKETS, "labelled.csv": LABELLED})
    course("eval", "arena", "--teams", "single", "--tickets", folder / "tickets.csv", "--out", folder / "out")
    labelled = folder / "labelled.csv"
    routing = json.loads(course("eval", "routing", "--train", labelled, "--test", labelled, "--json"))
    entries = {
        "files": files_in(folder),
        "tickets": tickets_content(folder / "tickets.csv"),
        "routing": routing,
    }
    write_entries(pins / "evaluations.json", entries)
