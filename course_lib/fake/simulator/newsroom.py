"""Writing in a team: research, a draft, a review, and a revision if the review asks for one."""

from dataclasses import replace

from course_lib.fake.simulator import writer
from course_lib.fake.simulator.dialogue import Dialogue, Report
from course_lib.fake.simulator.text import has
from course_lib.fake.simulator.tools import Team, Tool, colleague

APPROVAL = "^approved|looks good|no changes"


def is_writing(talk: Dialogue, team: Team) -> bool:
    return any(goal.clause.act == "write" for goal in talk.goals) and any(w.role == "writer" for w in team)


def drafts(talk: Dialogue, team: Team) -> list[Report]:
    authors = [worker.name for worker in team if worker.role == "writer"]
    return [report for report in talk.reports if report.worker in authors] if is_writing(talk, team) else []


def next_in_line(talk: Dialogue, team: Team) -> Tool | None:
    author = next(worker for worker in team if worker.role == "writer")
    if not (written := drafts(talk, team)):
        heard = {*(report.worker for report in talk.reports), *talk.visited}
        sources = [w for w in team if w.role not in ("writer", "critic", "chat") and w.name not in heard]
        sources.sort(key=lambda worker: worker.role != "researcher")
        return sources[0] if sources and not writer.material(talk) else author
    critic = next((worker for worker in team if worker.role == "critic"), None)
    if written[1:] or not critic or written[-1].text == writer.NO_MATERIAL:
        return None
    if talk.reports[-1] is written[-1]:
        return critic
    is_saved = any(goal.clause.act == "order" for goal in talk.goals)  # A second draft would be saved again.
    is_sent_back = talk.reports[-1].worker == critic.name and not has(APPROVAL, talk.reports[-1].text)
    return author if is_sent_back and not is_saved else None


def own_part(talk: Dialogue, role: str, team: Team) -> str:
    """A critique or a draft, or "" if the writing is someone else's."""
    if role == "critic" or all(goal.clause.act != "write" for goal in talk.goals):
        return writer.critique(talk)
    return writer.draft(talk) if role == "writer" or not is_writing(talk, team) else ""


def in_a_swarm(talk: Dialogue, text: str, peers: Team) -> tuple[str, Tool | None]:
    """What a peer that has written `text` says, and whom it then hands off to, if anyone."""
    me = colleague(talk.visited[-1] if talk.visited else "me", talk.system)
    said = "" if text in (writer.NO_MATERIAL, writer.NO_DRAFT) and not talk.reports else text
    reports = [*talk.reports, *([Report(me.name, said)] if said else [])]
    after = replace(talk, reports=reports, visited=[*talk.visited, me.name])
    team = (*peers, me, *(colleague(report.worker, "") for report in talk.reports))
    chosen = next_in_line(after, team) if is_writing(after, team) else None
    if chosen in peers and (said or chosen.name not in talk.visited[1::2]):
        return said, chosen
    return next((report.text for report in reversed(drafts(after, team))), text), None
