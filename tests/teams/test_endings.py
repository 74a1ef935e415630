"""Replies that ended badly, as each provider's package marks them, and forms and notes in other shapes."""

import pytest
from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage

from course_lib import FakeLLM, LimitError, ProviderError, RefusalError, Route, call, swarm
from course_lib.teams.failures import is_malformed, is_refusal
from course_lib.teams.forms import method_for, structured
from tests.support import answer, scripted

MALFORMED = AIMessage("", response_metadata={"finish_reason": "MALFORMED_FUNCTION_CALL"})


@pytest.mark.parametrize(
    ("about", "error"),
    [
        ({"done_reason": "length"}, LimitError),
        ({"normalized_finish_reason": "context_exceeded"}, LimitError),
        ({"normalized_finish_reason": "content_filter", "finish_reason": "SPII"}, RefusalError),
        ({"finish_reason": "MODEL_ARMOR"}, RefusalError),
        ({"prompt_feedback": {"block_reason": "OTHER"}}, RefusalError),
        ({"normalized_finish_reason": "error", "finish_reason": "failed"}, ProviderError),
    ],
)
def test_a_bad_ending_is_neither_an_answer_nor_a_form(about, error, ask):
    with pytest.raises(error):
        ask(scripted("a", AIMessage("Half", response_metadata=about)))
    calls = [{"name": "Route", "args": {"reason": "Half", "next": "a"}, "id": "1"}]
    with pytest.raises(error):
        structured(FakeLLM(script=[AIMessage("", tool_calls=calls, response_metadata=about)]), Route).invoke(
            "Go."
        )


def test_an_ending_that_is_only_unfamiliar_is_an_answer(ask):
    about = {
        "finish_reason": "eos",
        "normalized_finish_reason": "other",
        "prompt_feedback": {"block_reason": None},
    }
    assert answer(ask(scripted("a", AIMessage("Whole.", response_metadata=about)))) == "Whole."


def test_a_malformed_call_counts_against_the_cap_and_leaves_no_trace_in_the_thread(ask):
    result = ask(scripted("a", MALFORMED, "Done.", max_calls=2))
    assert [message.text for message in result["messages"]] == ["Do the job.", "Done."]
    with pytest.raises(ProviderError, match="could not read"):
        ask(scripted("a", MALFORMED, MALFORMED, "Done.", max_calls=2))


def test_a_models_own_words_are_not_taken_for_its_providers():
    error = OutputParserException("Invalid json output: our content management policy says tool_use_failed")
    assert not is_refusal(error) and not is_malformed(error)


def test_the_profile_chooses_the_method_unless_there_are_fallbacks():
    native, other = (FakeLLM(profile={"structured_output": can}) for can in (True, False))
    assert [*map(method_for, [native, other, FakeLLM(), native.with_fallbacks([other])])] == [
        {"method": "json_schema"},
        {"method": "function_calling"},
        {},
        {},
    ]


@pytest.mark.parametrize(
    ("context", "notes"),
    [
        ('{"order": "24680"}', {"order": "24680"}),
        ('[{"name": "order", "value": "24680"}]', {"order": "24680"}),
        *((nothing, {}) for nothing in ("", "null", [], None)),
    ],
)
def test_a_handoffs_context_may_come_as_text(context, notes):
    team = swarm(
        [scripted("a", call("handoff_to_b", reason="Yours.", context=context)), scripted("b", "Done.")],
        entry="a",
    )
    result = team.invoke({"messages": [("user", "Go.")]})
    assert (answer(result), result["blackboard"]) == ("Done.", notes)
