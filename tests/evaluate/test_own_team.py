"""A team that pauses, and a world that is not the shop."""

import pytest
from langgraph.types import interrupt

from course_lib import ConfigError, FakeLLM, LimitError, call, make_worker
from course_lib.cli import main
from course_lib.evaluate import Ticket, arena
from course_lib.shop import Shop, build_team
from course_lib.views import watch

LIBRARY = '''
from course_lib import make_worker


class Library:
    def __init__(self):
        self.changes = []

    def renew_loan(self, loan_id: str) -> str:
        """Renew a loan."""
        self.changes.append(loan_id)
        return f"Loan {loan_id} is renewed."


def build(library, model):
    assert isinstance(library, Library)
    return make_worker("desk", model, [library.renew_loan], prompt="You renew loans.")
'''


@pytest.mark.parametrize("kind", ["single", "command", "tool", "swarm"])
@pytest.mark.parametrize(("decision", "paid"), [("approve", ["24680"]), ("reject", [])])
def test_watch_answers_a_pause_with_its_approver(kind, decision, paid):
    shop = Shop()
    team = build_team(kind, shop, model=FakeLLM(), approve_over=100)
    [run] = watch(team, "Refund order 24680.", approver=lambda question: {"type": decision}).runs
    assert (run.status, list(shop.refunds)) == ("done", paid)
    assert [step.kind for step in run.steps if step.kind in ("pause", "resume")] == ["pause", "resume"]


def test_the_arena_measures_a_team_that_pauses():
    teams = {"careful": lambda shop, model: build_team("tool", shop, model=model, approve_over=100)}
    ticket = Ticket("Refund order 24680.", changes=["24680"])
    assert "paused" in arena(teams, ticket, model=FakeLLM()).runs[0].why
    assert arena(teams, ticket, model=FakeLLM(), approver=lambda question: {"type": "approve"}).runs[0].passed


def test_an_approver_that_never_satisfies_is_stopped():
    def ask() -> str:
        """Ask until the answer is yes."""
        while interrupt("Sure?") != "yes":
            pass
        return "Done."

    clerk = make_worker("clerk", FakeLLM(script=[call("ask")]), [ask], prompt="You ask.")
    with pytest.raises(LimitError, match="paused more than 50 times"):
        watch(clerk, "Go", approver=lambda question: "no")
    with pytest.raises(ConfigError, match="approver must be a function"):
        watch(clerk, "Go", approver={"type": "approve"})


@pytest.mark.parametrize(("least", "status"), [("0.5", 0), ("0.6", 1)])
def test_the_command_takes_a_world_and_a_pass_rate(tmp_path, monkeypatch, capsys, least, status):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LIBRARY)
    (tmp_path / "tickets.csv").write_text("text,changes\nRenew loan L-20.,L-20\nHello,L-31\n")
    own = ["--world", "mine.py:Library", "--teams", "mine.py:build", "--tickets", "tickets.csv"]
    assert main(["eval", "arena", *own, "--fail-under", least]) == status
    assert ("passed 50.0% of its runs" in capsys.readouterr().out) == bool(status)
