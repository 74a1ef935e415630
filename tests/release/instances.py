"""Objects that a program is handed. Their classes may have no public name, but their attributes are in use."""

from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib import (
    Budget,
    BudgetExceeded,
    FakeLLM,
    LocalClassifier,
    Memory,
    Recording,
    Replay,
    call,
    events,
    make_worker,
    remembering,
)
from course_lib.classroom.depot import Depot
from course_lib.evaluate import Ticket, arena
from course_lib.evaluate.routing import measure_routing
from course_lib.shop import BigShop, Shop, SqliteShop
from course_lib.tables import read_table
from course_lib.views import watch


def instances():
    def clerk(shop):
        return make_worker("clerk", model, [shop.look_up_order], prompt="You look up orders.")

    model, budget, memory, recording = FakeLLM(respond=lambda request: "Hi."), Budget(), Memory(), Recording()
    trace = watch(remembering(clerk(Shop()), memory), "Hello.", context={"customer": "anna"})
    watch(clerk(Shop()), "Hello.", callbacks=[budget, recording])
    results = arena({"clerk": clerk}, [Ticket("Hello.", facts=["Bye"])], model=model, progress=False)
    report = measure_routing(LocalClassifier(), [("a parcel", "money")], {"parcel": None, "money": None})
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "table.csv").write_text("a,b\n1,2\n")
        recording.save(folder / "run.json")
        table, replay = read_table(folder / "table.csv"), Replay(folder / "run.json")
        stored_shop = SqliteShop(folder / "shop.db")
    return {
        "BigShop()": BigShop(),
        "Budget()": budget,
        "Budget().by_agent[agent]": budget.by_agent["clerk"],
        "BudgetExceeded()": BudgetExceeded("Spent."),
        "Depot()": Depot(0),
        "FakeLLM().requests[0]": model.requests[0],
        "FakeLLM().requests[0].tools[0]": model.requests[0].tools[0],
        "Memory()": memory,
        "Memory().recall()": memory.recall("anna"),
        "Memory().recall().turns[0]": memory.recall("anna").turns[0],
        "Replay().cassette": replay.cassette,
        "Replay().cassette.calls[0]": replay.cassette.calls[0],
        "Shop()": Shop(),
        "SqliteShop()": stored_shop,
        "Trace().totals()[agent]": trace.totals()["clerk"],
        "arena()": results,
        "arena().by_kind()": results.by_kind(),
        "arena().summary[team]": results.summary["clerk"],
        "call()": call("look_up_order"),
        "events()[0]": next(iter(events(clerk(Shop()), {"messages": [("user", "Hello.")]}))),
        "make_worker()": clerk(Shop()),
        "measure_routing()": report,
        "measure_routing().mistakes[0]": report.mistakes[0],
        "read_table()": table,
    }
