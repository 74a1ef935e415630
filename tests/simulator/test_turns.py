"""Threads of several turns."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from course_lib import FakeLLM
from course_lib.shop import Shop, build_team
from course_lib.shop.teams import SINGLE_PROMPT
from course_lib.views import watch


@pytest.mark.parametrize(
    "answer", ["24680", "It's 24680.", "order 24680", "#24680", "oh sorry, 24680 please"]
)
def test_a_bare_number_answers_which_order(pattern, say, answer):
    shop = Shop()
    team = build_team(pattern, shop, checkpointer=InMemorySaver())
    assert say(team, "I want a refund.") == "Which order do you mean?"
    assert "RF-24680" in say(team, answer)
    assert shop.refunds == ["24680"]


def test_missing_values_can_come_one_at_a_time(hotel, pattern, say):
    team = hotel.team(pattern, checkpointer=InMemorySaver())
    assert "Which booking and how many nights" in say(team, "Please extend my stay.")
    assert "How many nights" in say(team, "B-17")
    say(team, "2")
    assert hotel.done == [("extend", "B-17", 2)]


def test_a_new_request_drops_the_open_question(hotel, pattern, say):
    team = hotel.team(pattern, checkpointer=InMemorySaver())
    say(team, "Please cancel my booking.")
    assert "$240" in say(team, "How much is B-17?")
    assert hotel.done == []


def test_a_follow_up_is_answered_from_an_earlier_turn(hotel, pattern, say):
    team = hotel.team(pattern, checkpointer=InMemorySaver())
    say(team, "What is the status of B-17?")
    assert say(team, "How much was that?") == "For booking B-17, the price is $240."


def test_it_means_the_latest_subject(hotel, pattern, say):
    team = hotel.team(pattern, checkpointer=InMemorySaver())
    for text in ("Look up B-17.", "Look up B-52.", "Cancel it.", "Thanks!"):
        say(team, text)
    assert hotel.done == [("cancel", "B-52")]


@pytest.mark.parametrize(
    ("turns", "refunds"),
    [
        (["Order 24680 is late. I'd rather wait than get a refund"], []),
        (["Refund order 24680. Actually, do not refund order 24680."], []),
        (["Can 24680 be refunded?", "No, leave it."], []),
        (["Where is 24680?", "Ok, thanks."], []),
        (["Where is 12345?", "And what about 24680?", "Ok please refund that one"], ["24680"]),
        (["Where is 24680?", "Can it be refunded?", "Yes please, go ahead"], ["24680"]),
        (["Refund order 12345", "Sorry, I meant 24680"], ["24680"]),
        (["Refund order 24680, sorry, I mean 12345."], []),
    ],
)
def test_only_what_is_asked_for_is_paid(pattern, say, turns, refunds):
    team = build_team(pattern, shop := Shop(), checkpointer=InMemorySaver())
    for turn in turns:
        say(team, turn)
    assert shop.refunds == refunds


def test_a_complaint_and_a_request_go_to_each_worker_once(pattern):
    text = "My headphones never came, order 24680. Please give me my money back."
    assert watch(build_team(pattern, shop := Shop()), text).route == ["order_expert", "refund_expert"]
    assert shop.refunds == ["24680"]


def test_a_planner_asks_which_order(say):
    answer = say(build_team("planner", Shop()), "Hi, my parcel hasn't turned up")
    assert answer == "Which order do you mean?"


def summarising(shop, **window):
    model = FakeLLM(**window)
    trigger = ("fraction", 0.5) if window else ("messages", 3)
    middleware = [SummarizationMiddleware(model, trigger=trigger, keep=("messages", 1))]
    tools, prompt = [shop.look_up_order, shop.check_eligibility, shop.issue_refund], SINGLE_PROMPT
    return create_agent(
        model, tools, system_prompt=prompt, middleware=middleware, checkpointer=InMemorySaver()
    )


@pytest.mark.parametrize("window", [{}, {"context_window": 1500}])
def test_it_summarises_and_carries_on_from_its_summary(say, window):
    agent = summarising(shop := Shop(), **window)
    for order in ["12345", "67890"] * 6 + ["24680"]:
        answer = say(agent, f"Where is order {order}?")
        assert order in answer and "summary" not in answer
    assert "RF-24680" in say(agent, "Please refund it.")
    assert say(agent, "Thanks!") == "You are welcome."
    first = agent.get_state({"configurable": {"thread_id": "1"}}).values["messages"][0]
    assert first.additional_kwargs["lc_source"] == "summarization" and shop.refunds == ["24680"]


def test_a_reviewers_note_is_not_quoted(hotel):
    approval = HumanInTheLoopMiddleware({"extend_stay": True})
    agent = create_agent(FakeLLM(), [hotel.extend_stay], middleware=[approval], checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    agent.invoke({"messages": [("user", "Extend B-17 by 5 nights.")]}, config)
    edit = {
        "type": "edit",
        "edited_action": {"name": "extend_stay", "args": {"booking_id": "B-17", "nights": 2}},
    }
    state = agent.invoke(Command(resume={"decisions": [edit]}), config)
    assert state["messages"][-1].text == "Done: extend B-17 2." and hotel.done == [("extend", "B-17", 2)]
