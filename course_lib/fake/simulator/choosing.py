"""Forms that give the model a part to play: choosing a route, making a plan, or judging."""

import re
from dataclasses import replace

from course_lib.fake.request import Call, Request
from course_lib.fake.simulator import judge
from course_lib.fake.simulator.dialogue import Dialogue, is_idle, read
from course_lib.fake.simulator.explaining import Answer, of_jobs
from course_lib.fake.simulator.forms import fill_form
from course_lib.fake.simulator.languages import reply_language
from course_lib.fake.simulator.phrases import quoted
from course_lib.fake.simulator.planner import plan
from course_lib.fake.simulator.reporting import remembered
from course_lib.fake.simulator.supervisor import LISTED, Job, brief, member, next_jobs
from course_lib.fake.simulator.tools import Tool

FINISHING = ("finish", "end", "__end__", "done", "stop")
WANTS_A_BRIEF = re.compile("task|brief|instruc")


def route(form: Tool, request: Request) -> Answer | None:
    """For a form that asks who goes next."""
    for choice in form.parameters:
        options = [str(option) for option in choice.options]
        if not options and choice.name == "next":
            options = [*LISTED.findall(request.system), "FINISH"]
        finish = next((option for option in options if option.lower() in FINISHING), None)
        if (
            finish
            and options[1:]
            and (finish == "FINISH" or re.match("next|goto|worker|agent|route", choice.name))
        ):
            break
    else:
        return None
    talk, roster = (
        read(request.messages, options),
        f"{choice.description}\n{form.description}\n{request.system}",
    )
    team = tuple(member(name, "", roster) for name in dict.fromkeys(options) if name != finish)
    if any(WANTS_A_BRIEF.search(other.name) for other in form.parameters):
        reports, talk.reports = talk.reports, []
        for report in reports:  # Earlier routes are not in the conversation, so work out what each was asked.
            own = [job for job in next_jobs(talk, team) if job.worker.name == report.worker]
            talk.reports.append(replace(report, task=brief(own[0], talk, team) if own else None))
    jobs = [] if is_idle(talk) or remembered(talk) else next_jobs(talk, team)[:1]
    task = reason = "The reports cover all that can be done." if talk.reports else "No worker is needed."
    for job in jobs:
        finish, task = job.worker.name, brief(job, talk, team)
        reason = f"{job.worker.name} is the best fit for {quoted(job.goals[0].clause.bare)}."
    texts = [parameter for parameter in form.parameters if parameter.kind == "text" and not parameter.many]
    given = {
        parameter.path[-1]: task if WANTS_A_BRIEF.search(parameter.name) else reason for parameter in texts
    }
    args = fill_form(form, talk, reason, **given | {choice.path[-1]: [finish] if choice.many else finish})
    return Answer([Call(form.name, args)], of_jobs(talk, team, jobs))


def specialists(form: Tool, request: Request) -> Answer | None:
    """For a form that asks for every specialist that is needed."""
    choice = next((p for p in form.parameters if p.name == "specialists" and p.many and p.options), None)
    if not choice:
        return None
    talk = read(request.messages, choice.options)
    team = tuple(member(str(name), "", f"{choice.description}\n{talk.system}") for name in choice.options)
    needed, investigative = plan(talk, team)
    names, language = [worker.name for worker in needed], reply_language(talk.request)
    args = fill_form(form, talk, "", specialists=names, language=language, investigative=investigative)
    return Answer([Call(form.name, args)], of_jobs(talk, team, [Job(worker) for worker in needed]))


def verdict(form: Tool, request: Request) -> Answer | None:
    """For a form that asks for a verdict, or for the claims that the results do not support."""
    names = {parameter.name for parameter in form.parameters}
    text = "\n".join(message.text[:40_000] for message in request.messages if message.type == "human")
    if names == {"unsupported"}:
        parts, _ = judge.blocks(text, judge.CHECKED)
        return Answer(
            [
                Call(
                    form.name,
                    {"unsupported": judge.unsupported(*(parts.get(name, "") for name in judge.CHECKED))},
                )
            ]
        )
    if not {"approved", "feedback"} <= names:
        return None
    parts, rest = judge.blocks(text, judge.JUDGED)
    problem = (
        judge.objection(parts.get("task", ""), parts["report"], f"{request.system}\n{rest}")
        if "report" in parts
        else ""
    )
    return Answer(
        [Call(form.name, fill_form(form, Dialogue(), problem, feedback=problem, approved=not problem))]
    )
