"""A release's cassettes replay, and its paused threads resume.

Every reply comes from a cassette, so the simulator plays no part. A CassetteError here means that a model would now be
sent something else: a prompt, a tool's description or result, or a history that lost something.
"""

import asyncio
import json
import shutil

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command

from course_lib import Replay, Trace
from course_lib.shop import Shop, build_team
from course_lib.views import approvals, watch
from tests.release.pins import course, losses, read_json, restore
from tests.release.programs import (
    CONTEXT,
    DECISIONS,
    FOLLOW_UP,
    PATTERNS,
    PAUSING,
    THREAD,
    outcome,
    pausing_team,
    send,
    thread_content,
)


class Till(Shop):
    """Counts attempts to pay, since the shop itself would hide a second one by refusing it."""

    attempts = 0

    def refund(self, order_id, amount=None):
        self.attempts += 1
        return super().refund(order_id, amount)


@pytest.mark.parametrize("kind", PATTERNS)
def test_a_cassette_replays_to_the_same_answer_and_shop(release, kind):
    pin, replay = read_json(release / "cassettes.json")[kind], Replay(release / f"cassettes/{kind}.json")
    team = build_team(kind, shop := Shop(), model=replay, classifier=replay.classifier)
    trace = watch(team, pin["request"])
    assert outcome(trace, shop) == pin["outcome"], trace
    assert shop.payments == {"24680": 249} and trace.calls == len(replay.cassette.calls)


def test_a_cassette_and_its_report_can_be_recorded_again(release, tmp_path):
    for name in ("single.json", "single.md"):
        shutil.copy(release / "cassettes" / name, tmp_path)
    course("record", "single.json")
    assert (
        losses(read_json(release / "cassettes/single.json")["about"], Replay("single.json").cassette.about)
        == []
    )


def team_on(release, name, saver):
    replay, shop = Replay(release / f"threads/{name}.json"), Till()
    return pausing_team(name, shop, replay, saver, replay.classifier), shop


@pytest.fixture
def paused(release, name):
    with SqliteSaver.from_conn_string(restore(release / f"threads/{name}.sql", "threads.db")) as saver:
        yield *team_on(release, name, saver), read_json(release / "threads.json")[name]


@pytest.mark.parametrize("name", PAUSING)
def test_a_paused_thread_shows_its_approval_and_pays_once(paused):
    team, shop, pin = paused
    assert losses(pin["paused"], json.loads(json.dumps(thread_content(team)))) == []
    assert "24680" in repr(approvals(team, "anna-1", context=CONTEXT))

    trace = send(team, DECISIONS["approve"])
    assert outcome(trace, shop) == pin["approve"], trace
    assert (shop.payments, shop.attempts) == ({"24680": 249}, 1) and not team.get_state(THREAD).interrupts

    trace = send(team, FOLLOW_UP)
    assert outcome(trace, shop) == pin["next turn"], trace


@pytest.mark.parametrize("name", ["single", "swarm"])
def test_an_edited_approval_pays_what_it_says(paused):
    team, shop, pin = paused
    trace = send(team, DECISIONS["edit"])
    assert outcome(trace, shop) == pin["edit"], trace
    assert (shop.payments, shop.attempts) == ({"24680": 100}, 1)


@pytest.mark.parametrize("name", PAUSING)
def test_a_rejection_pays_nothing(release, name):
    """Under `ainvoke`, so that each thread is opened by both savers."""

    async def reject():
        async with AsyncSqliteSaver.from_conn_string(database) as saver:
            team, shop = team_on(release, name, saver)
            await team.ainvoke(
                Command(resume=DECISIONS["reject"]), THREAD | {"callbacks": [trace]}, context=CONTEXT
            )
        return shop

    database, trace = restore(release / f"threads/{name}.sql", "threads.db"), Trace()
    shop = asyncio.run(reject())
    assert outcome(trace, shop) == read_json(release / "threads.json")[name]["reject"], trace
    assert (shop.payments, shop.attempts) == ({}, 0)
