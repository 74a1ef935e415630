"""A command line that worked with a release keeps working. New commands and optional flags are free."""

import argparse
import json
import os
import runpy
import shutil
import subprocess
import sys

import pytest

from course_lib.cli import main
from tests.release.commands import command_breaks, describe_commands, parser_of
from tests.release.pins import HERE, each_pin

ROOT = HERE.parent.parent


class Started(BaseException):
    pass


@pytest.fixture
def started_by(monkeypatch):
    """The program that a function hands over to, which is not really started."""

    def stop(*arguments, **options):
        raise Started([*map(str, next(part for part in arguments if isinstance(part, list)))])

    def started_by(function, arguments):
        with monkeypatch.context() as patch, pytest.raises(Started) as started:
            patch.setattr(os, "execve", stop)
            patch.setattr(subprocess, "Popen", stop)
            function(arguments)
        return started.value.args[0]

    return started_by


def test_every_command_takes_what_it_took():
    now, pins = describe_commands(parser_of(main)), each_pin("commands.json")
    assert {"course grade", "course eval arena"} <= {words for _, words, _ in pins}
    assert [f"{words}: {b}" for _, words, pin in pins for b in command_breaks(pin, now.get(words))] == []


@pytest.mark.parametrize("kind", ["single", "command", "tool", "swarm", "router", "Planner"])
def test_record_takes_every_pattern(kind, tmp_path):
    assert main(["record", str(tmp_path / "run.json"), "--kind", kind, "--request", "Hello."]) == 0
    assert json.loads((tmp_path / "run.json").read_bytes())["about"]["kind"] == kind.lower()


@pytest.mark.parametrize("kind", ["single", "command", "tool", "swarm", "router", "Planner"])
def test_demo_takes_every_pattern(kind, capsys):
    assert main(["demo", kind, "Hello", "there."]) == 0
    assert "Hello there." in capsys.readouterr().out


@pytest.mark.parametrize("arguments", [["lab", "--port", "9000"], ["--port", "9000"]])
def test_lab_passes_options_on(arguments, started_by, monkeypatch):
    monkeypatch.chdir(ROOT)
    command = started_by(main, arguments)
    assert "jupyterlab" in command and "--port 9000" in " ".join(command)


def test_the_package_runs_as_a_module(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["course", "grade", "--help"])
    with pytest.raises(SystemExit) as ending:
        runpy.run_module("course_lib", run_name="__main__")
    assert ending.value.code == 0 and "--gradebook" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "module", "passed_on"),
    [
        ([], "course_lib", ["lab"]),
        (["check", "03"], "course_lib", ["check", "03"]),
        (["test", "-k", "swarm"], "pytest", ["-k", "swarm"]),
    ],
)
def test_the_launcher_starts_what_it_started(arguments, module, passed_on, started_by, tmp_path, monkeypatch):
    for name in ("run.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    launch = runpy.run_path("run.py")["main"]
    launch.__globals__["install"] = lambda *arguments: None
    command = started_by(launch, arguments)
    assert command[command.index("-m") + 1] == module and " ".join(passed_on) in " ".join(command)


def test_the_suite_keeps_its_own_flags(pytestconfig):
    assert {pytestconfig.getoption(flag) for flag in ("--skip-edited", "--deprecations")} <= {True, False}


def command(**changes):
    arguments = {
        "lab": {},
        "--jobs": {"type": float, "default": 4},
        "--form": {"choices": ["csv", "json"]},
        "--teams": {"nargs": "+", "action": "extend"},
        "--quiet": {"action": "store_true"},
    } | {name if name in ("lab", "extra") else f"--{name}": options for name, options in changes.items()}
    parser = argparse.ArgumentParser()
    for name, options in arguments.items():
        if options is not None:
            parser.add_argument(name, **options)
    return describe_commands(parser)["course"]


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"quiet": None}, "--quiet is gone"),
        ({"lab": None}, "positional 1 is gone"),
        ({"extra": {}}, "positional 2 is new and required"),
        ({"new": {"required": True}}, "--new is new and required"),
        ({"quiet": {}}, "--quiet takes another number of values"),
        ({"form": {"required": True}}, "--form is now required"),
        ({"form": {"choices": ["csv"]}}, "--form refuses json"),
        ({"jobs": {"type": int, "default": 4}}, "--jobs refuses 0.5"),
        ({"jobs": {"type": float, "default": 8}}, "--jobs no longer defaults to 4"),
        ({"teams": {"nargs": "+"}}, "--teams can no longer be repeated"),
    ],
)
def test_the_comparison_catches_a_changed_command(changes, problem):
    assert list(command_breaks(command(), command(**changes))) == [problem]


def test_the_comparison_catches_a_removed_command_and_allows_additions():
    assert list(command_breaks(command(), None)) == ["the command is gone"]
    wider = command(
        new={}, extra={"nargs": "?"}, lab={"nargs": "+"}, form={"choices": ["csv", "json", "tsv"]}
    )
    assert list(command_breaks(command(), wider)) == []
