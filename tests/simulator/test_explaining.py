"""Telling "my team is wrong" from "the fake did not follow"."""

import pytest
from langchain_core.exceptions import ContextOverflowError

from course_lib import FakeLLM, Recording, make_worker
from course_lib.shop import CENTRAL_REQUEST, Shop, build_team
from course_lib.views import Trace, watch


def test_a_step_shows_how_it_was_read(hotel, tmp_path):
    desk = make_worker("desk", FakeLLM(), [hotel.get_booking, hotel.cancel_booking], prompt="Help.")
    watch(desk, "Cancel <b>B-17</b>.").save(tmp_path / "trace.json")
    trace = Trace.load(tmp_path / "trace.json")
    assert "is an order. Closest: cancel_booking" in trace.model_calls()[0].reading["lines"][0]
    assert "How the simulator read it" in trace._repr_html_() and "<b>B-17" not in trace._repr_html_()


def test_what_it_did_not_follow_gets_a_notice(hotel, pattern):
    trace = watch(hotel.team(pattern), "Repaint room 214.")
    [notice] = trace.notices
    assert notice.name == "simulator" and "Closest: " in notice.text and "real model" in notice.text
    assert "no tool" in trace.answer and not hotel.done


def test_work_that_is_passed_on_gets_none(pattern):
    assert not watch(build_team(pattern, Shop()), CENTRAL_REQUEST).notices


def test_a_request_that_is_cut_says_so_and_changes_nothing(hotel):
    desk = make_worker("desk", FakeLLM(), [hotel.cancel_booking], prompt="Help.")
    trace = watch(desk, f"Cancel B-17. {'The room was fine. ' * 300} Actually, never mind.")
    assert "too long" in trace.answer and "too long" in trace.notices[0].text and not hotel.done


def test_no_model_and_no_cassette_gets_the_explanation(pattern, tmp_path):
    model, recording = FakeLLM(), Recording()
    watch(build_team(pattern, Shop(), model=model), CENTRAL_REQUEST, callbacks=[recording])
    recording.save(tmp_path / "run.json")
    assert "Closest" not in (tmp_path / "run.json").read_text() + "".join(map(str, model.requests))


def test_a_context_window():
    model = FakeLLM(context_window=50)
    assert model.profile["max_input_tokens"] == 50 and model.invoke("Hello!").text
    with pytest.raises(ContextOverflowError, match="holds 50"):
        model.invoke("Hello! " * 50)
    assert FakeLLM().invoke("Hello! " * 5000).text
