"""Every pattern through the real clients."""

import json

import pytest
from langchain.agents.structured_output import ToolStrategy
from langchain_core.decisions import Noul, Score
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel

from course_lib import (
    Memory,
    Verdict,
    call,
    chat_judge,
    decision_judge,
    make_worker,
    planner,
    remembering,
    reviewed,
    router,
    swarm,
)
from course_lib.fake.simulator import simulate
from course_lib.shop import Shop, build_team, order_expert, refund_expert
from course_lib.shop.teams import CENTRAL_REQUEST, KINDS
from tests.providers.clients import leading
from tests.support import answer, everything, team_around

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")  # From a streamed form.
NOTES = {"order": "24680", "price": 249, "late": True}


class Summary(BaseModel):
    """What was found."""

    order: str
    remark: str | None = None


@pytest.mark.parametrize("kind", KINDS)
def test_a_refund_pauses_resumes_and_takes_a_second_turn(client, kind):
    shop = Shop()
    settings = {"checkpointer": InMemorySaver(), "approve_over": 100, "classifier": client.classifier()}
    team = build_team(kind, shop, model=client.model(), **settings)
    assert client.ask(team, "Please refund order 24680." if kind == "router" else CENTRAL_REQUEST) is None
    assert shop.refunds == []
    assert "RF-24680" in answer(client.ask(team, Command(resume={"type": "approve"})))
    last = answer(client.ask(team, "What is the status of order 24680?"))
    assert "24680" in last
    assert shop.refunds == ["24680"]
    client.check_accounts()
    if client.events:
        assert client.streamed.endswith(last)
        assert '{"' not in client.streamed


@pytest.mark.parametrize("kind", ["command", "swarm", "planner"])
def test_a_model_that_changes_api_when_it_has_tools(plain, kind):
    shop = Shop()
    model = plain.model(model="gpt-6-luna", use_responses_api=None)
    team = build_team(kind, shop, model=model, checkpointer=InMemorySaver())
    plain.ask(team, CENTRAL_REQUEST)
    assert "24680" in answer(plain.ask(team, "What is the status of order 24680?"))
    assert shop.refunds == ["24680"]


def test_the_longest_names_and_an_agent_with_no_tools(client, pattern):
    worker = make_worker("w" * 52, client.model(), prompt="Answer.")
    leader = leading(worker.name)
    client.server.respond = lambda request: "Done." if request.system == "Answer." else leader(request)
    assert "Done." in answer(client.ask(team_around(pattern, worker, client.model()), "Go."))
    client.check_accounts()


def test_a_planner_joins_two_reports(client):
    shop, model = Shop(), client.model()
    plan = {"specialists": ["order_expert", "refund_expert"], "language": "English", "investigative": True}
    client.server.respond = lambda request: plan if request.schema else simulate(request)
    team = planner(model, [order_expert(shop, model), refund_expert(shop, model)])
    reply = client.ask(team, "Look up order 24680. Refund order 24680.")["messages"][-1]
    assert (reply.name, shop.refunds) == ("synthesizer", ["24680"])
    client.check_accounts()


def test_the_grounding_check_gets_its_form(client):
    result = client.ask(build_team("planner", Shop(), model=client.model()), "Please refund order 24680.")
    assert {check["name"]: check["passed"] for check in result["checks"]}["grounded"] is True


def test_a_router_asks_extra_questions(plain):
    shop, model = Shop(), plain.model()
    questions = {
        "urgent": Noul(instructions="Urgent?"),
        "mood": Score(instructions="Mood?", criteria=["a", "b"]),
    }
    workers = [order_expert(shop, model), refund_expert(shop, model)]
    team = router(plain.classifier(), workers, fallback="order_expert", questions=questions)
    route = plain.ask(team, "Am I eligible for a refund?")["route"]
    assert (route["worker"], [*route["answers"]]) == ("refund_expert", ["urgent", "mood"])
    assert route["tokens"] == plain.server.requests[0].tokens


@pytest.mark.parametrize("kind", ["chat", "decision"])
def test_a_rejected_report_is_tried_again(client, kind):
    verdicts = iter([Verdict(approved=False, feedback="Say more."), Verdict(approved=True)])
    classify = client.server.classify

    def decide(text, questions):
        response = classify(text, questions)
        sure = response.answers["acceptable"].model_copy(update={"noul": float(next(verdicts).approved)})
        return response.model_copy(update={"answers": {"acceptable": sure}})

    client.server.respond = lambda request: next(verdicts) if request.schema else simulate(request)
    client.server.classify = decide
    shop, model = Shop(), client.model()
    judge = chat_judge(model) if kind == "chat" else decision_judge(client.classifier(), "It is complete.")
    result = client.ask(reviewed(refund_expert(shop, model), judge), "Please refund order 24680.")
    assert [review["approved"] for review in result["reviews"]] == [False, True]
    assert shop.refunds == ["24680"]
    assert client.streamed == (answer(result) if client.events else "")
    client.check_accounts()


def test_a_typed_report_reaches_the_user(client, pattern):
    def find(order: str) -> str:
        """Find an order."""
        return "Found."

    def respond(request):
        if request.system != "Find.":
            return leading("finder")(request)
        return Summary(order="24680") if "Found." in everything(request) else call("find", order="24680")

    client.server.respond = respond
    finder = make_worker("finder", client.model(), [find], prompt="Find.", response_format=Summary)
    team = team_around(pattern, finder, client.model(), checkpointer=InMemorySaver())
    for _ in range(2):
        report = answer(client.ask(team, "Go.")).removeprefix("[Report from finder] ")
        assert json.loads(report) == {"order": "24680", "remark": None}
    client.check_accounts()


@pytest.mark.parametrize("form", [None, Summary, ToolStrategy(Summary)], ids=["untyped", "native", "tool"])
def test_a_handoff_carries_its_notes(client, form):
    def respond(request):
        if request.system == "Second.":
            return Summary(order="24680")
        offered = request.tools[0].parameters["properties"]["context"].get("type")
        pairs = [{"name": name, "value": value} for name, value in NOTES.items()]
        return call("handoff_to_second", reason="Yours.", context=pairs if offered == "array" else NOTES)

    client.server.respond = respond
    first = make_worker("first", client.model(), prompt="First.", response_format=form)
    second = make_worker("second", client.model(), prompt="Second.", response_format=form)
    result = client.ask(swarm([first, second], entry="first"), "Go.")
    assert result["blackboard"] == NOTES
    assert json.loads(answer(result))["order"] == "24680"
    assert [step.args["context"] for step in client.trace.steps if step.kind == "handoff"] == [NOTES]
    assert client.server.requests[0].body["parallel_tool_calls"] is False
    client.check_accounts()


def test_broken_notes_are_explained(plain):
    replies = iter([call("handoff_to_b", reason="Yours.", context=["no name"]), "I will do it."])
    plain.server.respond = lambda request: next(replies)
    team = swarm([make_worker(name, plain.model(), prompt="Help.") for name in "ab"], entry="a")
    assert "Not handed off" in plain.ask(team, "Go.")["messages"][-2].text


def test_facts_are_remembered_between_threads(client):
    model = client.model()
    memory = Memory(model=model)
    team = remembering(build_team("swarm", Shop(), model=model, checkpointer=InMemorySaver()), memory)
    client.ask(team, "I live in Lisbon. Where is order 24680?", context={"customer": "anna"})
    assert "Lisbon" in memory.recall("anna").facts[0]
    before = len(client.server.requests)
    client.ask(team, "Hello again.", thread="another", context={"customer": "anna"})
    assert "[Memory]" in str(client.server.requests[before].body)
    assert '{"' not in client.streamed
    client.check_accounts()
