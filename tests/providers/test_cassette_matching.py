"""What makes two requests the same: forms however they are sent, attachments, and text that is ignored."""

import json
import re
import subprocess
import sys

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from course_lib import CassetteError, ConfigError, FakeLLM, Recording, Replay, call, get_model, make_worker
from course_lib.shop import Shop, build_team
from course_lib.views import watch
from tests.providers.clients import leading
from tests.support import team_around

REFUND = "Please refund order 24680."


class Parcel(BaseModel):
    """One parcel."""

    order: str = Field(description="Its number.", max_length=9)


class Report(BaseModel):
    """What was found."""

    parcel: Parcel


class Plain(TypedDict):
    """What was found."""

    order: str


@pytest.fixture
def record(tmp_path):
    """Runs a model or a team, and returns its result and the cassette's path."""

    def run(runnable, value):
        result = runnable.invoke(value, {"callbacks": [recording := Recording()]})
        recording.save(path := tmp_path / "c.json")
        return result, path

    return run


def as_first_released(path, forms=()):
    cassette = json.loads(path.read_text(encoding="utf-8"))
    del cassette["full_requests"]
    for made in cassette["calls"]:
        made |= {"as_json": False, "parsed": False}
        made["request"]["tools"] = [tool for tool in made["request"]["tools"] if tool["name"] not in forms]
        for message in made["request"]["messages"]:
            message.pop("attachments", None)
    path.write_text(json.dumps(cassette), encoding="utf-8")


@pytest.mark.services
@pytest.mark.parametrize("method", [{}, {"method": "function_calling"}])
@pytest.mark.parametrize("form", [Report, Plain, Parcel.model_json_schema()], ids=["model", "typed", "json"])
def test_each_providers_structured_output_replays(hosted, form, method, record):
    fields = {"parcel": {"order": "1"}} if form is Report else {"order": "1"}
    hosted.respond = lambda request: call((request.schema or request.tools[0]).name, **fields)
    live, path = record(get_model().with_structured_output(form, **method), "Go.")
    assert Replay(path).with_structured_output(form).invoke("Go.") == live
    assert Replay(path).with_structured_output(form, include_raw=True).invoke("Go.")["parsed"] == live
    assert live == (Report(**fields) if form is Report else fields)
    with pytest.raises(CassetteError):
        Replay(path).with_structured_output(Report if form is Plain else Plain).invoke("Go.")


@pytest.mark.services
@pytest.mark.parametrize("kind", ["command", "swarm"])
def test_each_providers_typed_reports_replay_over_two_turns(hosted, kind, tmp_path):
    def run(model, **settings):
        finder = make_worker("finder", model, [Shop().look_up_order], prompt="Find.", response_format=Report)
        return watch(
            team_around(kind, finder, model, checkpointer=InMemorySaver()),
            "Go.",
            "Again.",
            thread="t",
            **settings,
        )

    lead = leading("finder")
    hosted.respond = lambda request: (
        Report(parcel={"order": "1"}) if request.system == "Find." else lead(request)
    )
    live = run(get_model(), callbacks=[recording := Recording()])
    recording.save(tmp_path / "c.json")
    again = run(Replay(tmp_path / "c.json"))
    assert [run.status for run in again.runs] == ["done", "done"]
    assert (again.answer, again.calls, again.tokens) == (live.answer, live.calls, live.tokens)


@pytest.mark.services
@pytest.mark.parametrize(
    "slip", ['{"reason": "x", "next": "nobody"}', '{"reason": "x"}', "I would ask billing."]
)
def test_each_providers_unusable_route_replays(hosted, slip, tmp_path):
    simulate, slips = hosted.respond, [slip]
    hosted.respond = lambda request: slips.pop() if slips else simulate(request)
    live = watch(
        build_team("command", Shop(), model=get_model()), REFUND, callbacks=[recording := Recording()]
    )
    recording.save(path := tmp_path / "c.json")
    again = watch(build_team("command", Shop(), model=Replay(path)), REFUND)
    assert "[Feedback]" in path.read_text(encoding="utf-8") and "CassetteError" not in repr(again)
    assert (again.answer, again.calls) == (live.answer, live.calls)


@pytest.mark.services
@pytest.mark.parametrize("provider", ["google_genai", "ollama"])
def test_a_replay_needs_no_providers_package_and_old_recordings_replay_too(hosted, record):
    _, path = record(build_team("command", Shop(), model=get_model()), {"messages": REFUND})
    code = f"""
import sys
from course_lib import Replay
from course_lib.shop import Shop, build_team
build_team("command", shop := Shop(), model=Replay(sys.argv[1])).invoke({{"messages": {REFUND!r}}})
assert shop.refunds == ["24680"] and not {{"langchain_ollama", "langchain_google_genai"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code, path], check=True)
    as_first_released(path, ["Route"])
    assert "RF-24680" in watch(build_team("command", Shop(), model=Replay(path)), REFUND).answer


def test_an_old_cassettes_prose_is_not_taken_for_a_form(record):
    _, path = record(FakeLLM(script=["Hello."]), "Go.")
    as_first_released(path)
    with pytest.raises(CassetteError):
        Replay(path).with_structured_output(Parcel).invoke("Go.")


BLOCKS = [
    lambda data: {"type": "image", "base64": data, "mime_type": "image/png"},
    lambda data: {"type": "image", "url": f"https://example.invalid/{data}"},
    lambda data: {"type": "image", "source_type": "base64", "data": data, "mime_type": "image/png"},
    lambda data: {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}},
    lambda data: {"type": "image_url", "image_url": f"data:image/png;base64,{data}"},
    lambda data: {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}},
    lambda data: {"type": "file", "base64": data, "mime_type": "application/pdf"},
    lambda data: {"type": "file", "file_id": data},
    lambda data: {
        "type": "file",
        "file": {"file_data": f"data:application/pdf;base64,{data}", "filename": "a"},
    },
    lambda data: {"type": "audio", "base64": data, "mime_type": "audio/wav"},
    lambda data: {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}},
    lambda data: {"type": "video", "base64": data, "mime_type": "video/mp4"},
    lambda data: {"type": "text-plain", "text": data, "mime_type": "text/plain"},
    lambda data: {"type": "media", "data": data.encode(), "mime_type": "image/png"},
    lambda data: {"image": {"format": "png", "source": {"bytes": data.encode()}}},
]


@pytest.mark.parametrize("in_a_result", [False, True])
@pytest.mark.parametrize("block", BLOCKS)
def test_another_attachment_is_another_request(block, in_a_result, record):
    def asking(*data):
        content = [{"type": "text", "text": "What is this?"}, *map(block, data)]
        looked = [HumanMessage("Look."), AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": "1"}])]
        return [*looked, ToolMessage(content, tool_call_id="1")] if in_a_result else [HumanMessage(content)]

    _, path = record(FakeLLM(script=["A cat."]), asking("Q2F0"))
    assert Replay(path).invoke(asking("Q2F0")).text == "A cat." and "Q2F0" not in path.read_text()
    for other in (["RG9n"], [], ["Q2F0", "Q2F0"]):
        with pytest.raises(CassetteError, match="attaches"):
            Replay(path, ignore=r"[0-9a-f]{16}").invoke(asking(*other))
    as_first_released(path)
    assert Replay(path).invoke(asking("Q2F0")).text == "A cat."


@pytest.mark.parametrize("ignore", [r"\d{4}-\d\d-\d\d", [re.compile(r"(?m)^Today is .*$"), r"[\d-]{10}"]])
def test_text_that_varies_can_be_ignored(ignore, record):
    def clerk(model, days):
        def due(parcel: str) -> str:
            """When a parcel is due."""
            return f"{days[parcel == 'b']} for {parcel}"

        return make_worker("clerk", model, [due], prompt=f"Be brief.\nToday is {days[0]}.")

    model = FakeLLM(script=[[call("due", parcel="a"), call("due", parcel="b")], "Soon."])
    _, path = record(clerk(model, ["2026-01-01", "2026-01-02"]), {"messages": "When?"})
    later = ["2027-03-09", "2027-03-08"]  # So that the two results sort the other way round.
    assert watch(clerk(Replay(path, ignore=ignore), later), "When?").answer == "Soon."
    with pytest.raises(CassetteError, match=r"\+ system: Today is 2027"):
        clerk(Replay(path), later).invoke({"messages": "When?"})
    with pytest.raises(CassetteError, match=r"\+ human: Where\?"):
        clerk(Replay(path, ignore=ignore), later).invoke({"messages": "Where?"})


@pytest.mark.parametrize("ignore", ["(", [1], 5])
def test_what_is_no_pattern_is_refused(ignore, record):
    with pytest.raises(ConfigError, match="regular expressions"):
        Replay(record(FakeLLM(), "Hi.")[1], ignore=ignore)
