"""The COURSE_* settings of release 0.1.0 mean what they meant, in a .env file and in the environment."""

import os
import socket
from types import SimpleNamespace

import pytest

from course_lib import BudgetExceeded, FakeLLM, LocalClassifier, get_classifier, get_model
from tests.released import is_released


@pytest.fixture
def address():
    """A port of our own on which nothing answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(params=["file", "environment"])
def configure(request, address, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("COURSE_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)

    def configure(**settings):
        settings = {"COURSE_MODEL": "openai:main", "COURSE_BASE_URL": f"{address}/v1"} | settings
        lines = [f"{name}={value}\n" for name, value in settings.items()]
        (tmp_path / ".env").write_text("".join(lines) if request.param == "file" else "")
        for name in settings if request.param == "environment" else ():
            monkeypatch.setenv(name, settings[name])

    return configure


def test_the_main_model(configure, address):
    configure(COURSE_TIMEOUT="7.5", COURSE_RETRIES="5", OPENAI_API_KEY="a-made-up-key")
    model = get_model()
    assert (model.model_name, model.openai_api_base) == ("main", f"{address}/v1")
    assert (model.request_timeout, model.max_retries) == (7.5, 5)
    assert model.openai_api_key.get_secret_value() == "a-made-up-key"
    assert isinstance(get_classifier(), LocalClassifier)


def test_a_roles_own_model_and_address(configure, address):
    configure(
        COURSE_MODEL_SUPERVISOR="openai:large",
        COURSE_BASE_URL_SUPERVISOR=f"{address}/other",
        COURSE_MODEL_WORKER="openai:small",
        COURSE_MODEL_JUDGE="fake",
        COURSE_MODEL_DECISION="openai:decider",
    )
    supervisor = get_model("supervisor")
    assert (supervisor.model_name, supervisor.openai_api_base) == ("large", f"{address}/other")
    assert [get_model(role).model_name for role in ("sql_expert", "planner")] == ["small", "main"]
    assert isinstance(get_model("judge"), FakeLLM) and get_classifier().model == "decider"


def test_fake_overrides_every_role(configure):
    configure(COURSE_MODEL="fake", COURSE_MODEL_WORKER="openai:small", COURSE_MODEL_DECISION="openai:decider")
    assert isinstance(get_model(), FakeLLM) and isinstance(get_classifier(), LocalClassifier)


def test_the_token_cap(configure):
    configure(COURSE_TOKEN_CAP="1", COURSE_RETRIES="0")
    with pytest.raises(BudgetExceeded):
        get_model().invoke("More words than one token holds.")


def test_strict_keeps_an_edited_notebook_from_being_skipped(tmp_path, monkeypatch):
    (edited := tmp_path / "edited.ipynb").write_text('{"cells": []}')
    skipping = SimpleNamespace(getoption=lambda name: True)
    monkeypatch.delenv("COURSE_STRICT", raising=False)
    assert not is_released(edited, skipping)
    monkeypatch.setenv("COURSE_STRICT", "1")
    assert is_released(edited, skipping)
