"""The runs that the chapters teach with, under our patterns and the official packages."""

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from course_lib import FakeLLM
from course_lib.shop import CENTRAL_REQUEST, BigShop, Shop, build_team
from course_lib.shop.teams import ORDER_PROMPT, REFUND_PROMPT
from course_lib.views import watch

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
REQUESTS = [
    (CENTRAL_REQUEST, ["24680"], "RF-24680"),
    ("Refund order 24680.", ["24680"], "RF-24680"),
    ("Check whether 24680 qualifies for a refund and, if so, go ahead with it", ["24680"], "RF-24680"),
    ("Where is order 12345?", [], "in transit"),
    ("Refund order 67890.", [], "not eligible"),
]


def route(pattern, text):
    """The workers that called the model, in order."""
    model = FakeLLM()
    build_team(pattern, Shop(), model=model).invoke({"messages": [("user", text)]})
    names = {ORDER_PROMPT: "order_expert", REFUND_PROMPT: "refund_expert"}
    path = [names[request.system] for request in model.requests if request.system in names]
    return [name for at, name in enumerate(path) if name not in path[at - 1 : at]]


def test_the_central_run_goes_to_each_expert_once(pattern):
    assert route(pattern, CENTRAL_REQUEST) == ["order_expert", "refund_expert"]


@pytest.mark.parametrize("pattern", ["command", "tool"])
@pytest.mark.parametrize(
    ("text", "worker"), [("Refund order 24680", "refund_expert"), ("Where is order 12345?", "order_expert")]
)
def test_a_simple_request_goes_straight_to_its_expert(pattern, text, worker):
    assert route(pattern, text) == [worker]


@pytest.mark.parametrize("text", ["When is my parcel due? It is order 12345.", "Was 67890 returned?"])
def test_a_question_is_never_met_with_a_change_among_many_tools(text):
    calls = FakeLLM().bind_tools(BigShop().tools).invoke(text).tool_calls
    assert {call["name"] for call in calls} <= {"look_up_order", "track_parcel", "check_eligibility"}


def experts(shop, order_extras=(), refund_extras=()):
    order_tools = [shop.look_up_order, *order_extras]
    refund_tools = [shop.check_eligibility, shop.issue_refund, *refund_extras]
    return [
        create_agent(FakeLLM(), order_tools, system_prompt=ORDER_PROMPT, name="order_expert"),
        create_agent(FakeLLM(), refund_tools, system_prompt=REFUND_PROMPT, name="refund_expert"),
    ]


def official_supervisor(shop):
    from langgraph_supervisor import create_supervisor

    return create_supervisor(
        experts(shop), model=FakeLLM(), prompt="You manage the shop's experts."
    ).compile()


def official_swarm(shop):
    package = pytest.importorskip("langgraph_swarm")
    to_refunds = package.create_handoff_tool(agent_name="refund_expert")
    to_orders = package.create_handoff_tool(agent_name="order_expert")
    agents = experts(shop, [to_refunds], [to_orders])
    return package.create_swarm(agents, default_active_agent="order_expert").compile()


def our_swarm(shop):
    return build_team("swarm", shop)


@pytest.mark.parametrize("build", [official_supervisor, official_swarm, our_swarm])
@pytest.mark.parametrize(("text", "refunds", "mention"), REQUESTS)
def test_it_drives_a_team_to_the_right_state(say, build, text, refunds, mention):
    shop = Shop()
    assert mention in say(build(shop), text)
    assert shop.refunds == refunds


@pytest.mark.parametrize(
    ("text", "refunds"),
    [
        ("Look up order 24680 and refund it.", ["24680"]),
        ("Find the latest order of anna@example.com, and then refund it.", ["24680"]),
        ("If 67890 has been delivered, refund 24680.", ["24680"]),
        ("Unless 24680 is still on its way, refund it.", ["24680"]),
        ("The order number is 24680 and I want a refund.", ["24680"]),
        ("May I have a refund on order 24680?", ["24680"]),
        ("If order 12345 has been delivered, refund order 24680.", []),
    ],
)
def test_one_step_rests_on_another(say, text, refunds):
    def find_order(email: str) -> str:
        """Find a customer's latest order."""
        return "The latest order is 24680."

    shop = Shop()
    say(create_agent(FakeLLM(), [find_order, shop.look_up_order, shop.issue_refund]), text)
    assert shop.refunds == refunds


@pytest.mark.parametrize("pattern", ["command", "tool"])
def test_a_false_condition_spares_the_second_worker(pattern):
    assert route(pattern, CENTRAL_REQUEST.replace("24680", "12345")) == ["order_expert"]


def test_a_part_that_leans_on_another_does_not_race_it():
    team = build_team("tool", Shop(), model=FakeLLM())
    trace = watch(team, "Refund 24680 and send me the approval number for my records.")
    assert all(len(step.reply.tool_calls) < 2 for step in trace.model_calls("supervisor"))
    assert "RF-24680" in trace.answer


@pytest.mark.parametrize("kind", ["single", "command", "tool", "swarm"])
@pytest.mark.parametrize(
    "turns",
    [
        ["Cancel my refund request for 24680"],
        ["Hold off on refunding 24680."],
        ["Refund 24680? No thanks, I'll wait."],
        ["Is 24680 eligible for a refund?", "Yes, I understand, but please don't issue it."],
    ],
)
def test_naming_a_refund_is_not_asking_for_one(kind, turns):
    shop = Shop()
    watch(build_team(kind, shop, model=FakeLLM(), checkpointer=InMemorySaver()), *turns, thread="1")
    assert not shop.refunds


def test_how_much_an_order_was_is_no_sum():
    answer = watch(
        build_team("swarm", Shop(), model=FakeLLM()), "How much was 67890, and how much was 24680?"
    ).answer
    assert "$129" in answer and "$249" in answer
