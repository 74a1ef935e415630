"""What a release's library stored opens whole."""

import csv
import json
import re

import pytest

from course_lib import FakeLLM, LimitError, Memory, Trace, call, load_swarm, make_worker, save_swarm
from course_lib.shop import Order, SqliteShop
from tests.release.pins import course, files_in, lay_out, losses, read_json, restore, shape
from tests.release.programs import stored_vector, tickets_content, trace_content


def test_traces_open_whole_and_can_be_saved_over(release, tmp_path):
    pins = read_json(release / "traces.json")
    assert len({read_json(release / name)["version"] for name in pins}) == 2
    for name, pin in pins.items():
        (copy := tmp_path / "run.json").write_bytes((release / name).read_bytes())
        trace = Trace.load(copy)
        assert losses(pin, trace_content(trace)) == []
        assert "refund_expert" in repr(trace) and "refund_expert" in trace._repr_html_()
        trace.save(copy)
        assert losses(pin, trace_content(Trace.load(copy))) == []


def test_a_swarm_file_keeps_its_entry_allowlist_and_cap(release, tmp_path):
    def passing_on(request):
        offered[request.system.split()[0]] = sorted(request.tool_names)
        return call(min(request.tool_names), reason="Yours.")

    offered, model = {}, FakeLLM(respond=passing_on)
    workers = [make_worker(name, model, prompt=name) for name in ("legal", "billing", "front", "spare")]
    (copy := tmp_path / "swarm.json").write_bytes((release / "swarm.json").read_bytes())
    team = load_swarm(copy, workers)
    with pytest.raises(LimitError):
        team.invoke({"messages": [("user", "Hello.")]})
    assert [*offered.items()] == [
        ("front", ["handoff_to_billing"]),
        ("billing", ["handoff_to_front", "handoff_to_legal"]),
    ]
    assert len(model.requests) == 4  # Three handoffs, and the one too many.
    save_swarm(team, copy)
    assert read_json(copy)["handoffs"] == read_json(release / "swarm.json")["handoffs"]


def test_a_shop_keeps_its_orders_and_what_it_paid(release):
    shop = SqliteShop(restore(release / "shop.sql", "shop.db"))
    assert shop.payments == {"24680": 100} and set(shop.orders) == {"12345", "67890", "24680", "55555"}
    assert shop.orders["55555"] == Order("Crème Jug", 30, "delivery failed", "ben")
    for order_id in shop.orders:
        shop.issue_refund(order_id)
    assert SqliteShop("shop.db").payments == {"24680": 100, "55555": 30}


def test_memory_is_recalled_and_can_be_forgotten(release):
    memory = Memory(window=1, similar=1)
    for namespace, key, value in read_json(release / "memory.json")["items"]:
        memory.store.put(tuple(namespace), key, value, index=["text"] if "text" in value else False)
    anna = memory.recall("anna", "Which keyboard do I have?")
    assert anna.facts == ["My keyboard is Swedish."]
    assert [(turn.question, turn.reply, turn.agent) for turn in anna.turns] == [
        ("My keyboard is Swedish.", "Noted.", "clerk"),
        ("Is it raining?", "Noted.", "clerk"),
    ]
    memory.forget("anna")
    assert len(memory.store.search(("memory",))) == 1
    private = Memory(shared=False, store=memory.store)
    assert [turn.question for turn in private.recall("ben", agent="clerk").turns] == ["Hej då."]


def test_a_stores_vectors_still_match_new_ones(release):
    assert stored_vector() == read_json(release / "memory.json")["vector"]


def test_tickets_read_as_they_did(release, tmp_path):
    pin = read_json(release / "evaluations.json")
    assert losses(pin["tickets"], tickets_content(lay_out(tmp_path, pin["files"]) / "tickets.csv")) == []


def test_an_arenas_folder_opens_and_is_taken_for_the_arenas_own(release, tmp_path):
    before = read_json(release / "evaluations.json")["files"]
    (failure,) = lay_out(tmp_path, before).glob("out/failures/*")
    assert [run.steps[0].text for run in Trace.load(failure).runs] == [
        "What was in order 12345?",
        "And what did it cost?",
    ]
    course("eval", "arena", "--teams", "swarm", "--tickets", "tickets.csv", "--out", "out")
    now = files_in(tmp_path)
    for name in ("out/runs.csv", "out/summary.csv"):
        old, new = (
            next(csv.DictReader(files[name].lstrip("\ufeff").splitlines())) for files in (before, now)
        )
        assert set(old) <= set(new) and (old["team"], new["team"]) == ("single", "swarm")
    assert not failure.exists()


def test_the_routing_report_keeps_its_keys_and_types(release, tmp_path):
    pin = read_json(release / "evaluations.json")
    lay_out(tmp_path, pin["files"])
    now = json.loads(course("eval", "routing", "--train", "labelled.csv", "--test", "labelled.csv", "--json"))
    assert losses(shape(pin["routing"]), shape(now)) == []


def test_the_comparison_catches_a_loss_and_allows_a_new_key():
    before = {"score": 2, "parts": [{"name": "a"}, {"name": "b"}]}
    assert losses(before, {"score": 2, "parts": [{"name": "a", "new": 1}, {"name": "b"}], "more": 0}) == []
    assert losses(before, {"parts": [{"name": "a"}, {"name": "c"}]}) == [
        ".score is gone",
        ".parts[1].name was 'b', and is 'c'",
    ]
    assert losses(before, before | {"parts": [{"name": "a"}]})
    assert losses(shape(before), shape(before | {"score": "2"})) == [".score was 'int', and is 'str'"]


def test_pins_hold_no_path_of_the_machine_that_made_them(release):
    for name, text in files_in(release).items():
        blobs = [bytes.fromhex(blob).decode("latin-1") for blob in re.findall(r"X'([0-9A-F]+)'", text)]
        assert not re.search(r"/(?:tmp|home|root|work|Users|var)/|\b[A-Z]:\\\\", "".join([text, *blobs])), (
            name
        )
