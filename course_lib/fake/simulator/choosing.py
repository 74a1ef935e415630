"""Forms that give the model a part to play: choosing a route, making a plan, or judging."""

from dataclasses import replace

from course_lib.fake.request import Call, Request
from course_lib.fake.simulator import judge
from course_lib.fake.simulator.colleagues import LISTED, member, plan
from course_lib.fake.simulator.dialogue import Dialogue, read
from course_lib.fake.simulator.explaining import Answer, of_jobs
from course_lib.fake.simulator.forms import fill_form
from course_lib.fake.simulator.languages import language_of
from course_lib.fake.simulator.phrases import quoted
from course_lib.fake.simulator.reporting import remembered
from course_lib.fake.simulator.supervisor import brief, next_jobs
from course_lib.fake.simulator.text import has
from course_lib.fake.simulator.tools import Tool

FINISHING = ("finish", "end", "__end__", "done", "stop")


def route(form: Tool, request: Request) -> Answer | None:
    """For a form that asks who goes next."""
    for choice in form.parameters:
        options = [*map(str, choice.options)] or [*LISTED.findall(request.system), "FINISH"] * (
            choice.name == "next"
        )
        finish = next((option for option in options if option.lower() in FINISHING and options[1:]), "")
        if finish == "FINISH" or (finish and has("^(?:next|goto|worker|agent|route)", choice.name)):
            break
    else:
        return None
    talk = read(request.messages, options)
    roster = f"{choice.description}\n{form.description}\n{request.system}"
    team = tuple(member(name, "", roster) for name in dict.fromkeys(options) if name != finish)
    if briefs := [other for other in form.parameters if has("task|brief|instruc", other.name)]:
        reports, talk.reports = talk.reports, []
        for report in reports:  # Earlier routes are not in the conversation, so work out what each was asked.
            own = [
                brief(w, goals, talk, team)
                for w, goals in next_jobs(talk, team).items()
                if w.name == report.worker
            ]
            talk.reports.append(replace(report, task=own[0] if own else None))
    jobs = {} if remembered(talk) else dict([*next_jobs(talk, team).items()][:1])
    task = reason = "The reports cover all that can be done." if talk.reports else "No worker is needed."
    for worker, goals in jobs.items():
        finish, task = worker.name, brief(worker, goals, talk, team) if briefs else ""
        reason = f"{worker.name} is the best fit for {quoted(goals[0].clause.bare)}."
    given = {
        p.path[-1]: task if p in briefs else reason
        for p in form.parameters
        if p.kind == "text" and not p.many
    }
    call = fill_form(form, talk, reason, **given | {choice.path[-1]: [finish] if choice.many else finish})
    return Answer([call], of_jobs(talk, team, jobs))


def specialists(form: Tool, request: Request) -> Answer | None:
    """For a form that asks for every specialist that is needed."""
    for choice in (p for p in form.parameters if p.name == "specialists" and p.many and p.options):
        talk = read(request.messages, choice.options)
        team = tuple(member(str(name), "", f"{choice.description}\n{talk.system}") for name in choice.options)
        needed, investigative = plan(talk, team)
        given = {"specialists": [worker.name for worker in needed], "language": language_of(talk.request)}
        return Answer(
            [fill_form(form, talk, "", **given, investigative=investigative)], of_jobs(talk, team, {})
        )
    return None


def verdict(form: Tool, request: Request) -> Answer | None:
    """For a form that asks for a verdict, or for the claims that the results do not support."""
    names = {parameter.name for parameter in form.parameters}
    text = "\n".join(message.text[:40_000] for message in request.messages if message.type == "human")
    if names == {"unsupported"}:
        return Answer([Call(form.name, {"unsupported": judge.unsupported(text)})])
    if not {"approved", "feedback"} <= names:
        return None
    problem = judge.objection(text, request.system)
    return Answer([fill_form(form, Dialogue(), problem, feedback=problem, approved=not problem)])
