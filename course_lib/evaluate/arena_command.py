"""`course eval arena`: from its options to a table and a folder of results."""

import sys
from argparse import Namespace
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from course_lib.controls.budget import Budget
from course_lib.errors import ConfigError
from course_lib.evaluate import result_folder
from course_lib.evaluate.contest import arena
from course_lib.evaluate.entrants import Team
from course_lib.evaluate.stopping import INTERRUPTED
from course_lib.evaluate.ticket_files import read_tickets
from course_lib.fake import FakeLLM
from course_lib.fake.faults import Fault
from course_lib.settings import describe_models, models_in_use
from course_lib.shop import KINDS
from course_lib.teams.checks import check_unique
from course_lib.teams.failures import in_brief
from course_lib.teams.prices import Prices
from course_lib.views.transcript import count, shorten

MOST_FAILURES = 5


def run(options: Namespace) -> int:
    """Exits with 0 if every run finished, whether or not it passed."""
    names = options.teams or KINDS
    check_unique("teams", names)
    teams = {name: _team(name) for name in names}
    tickets = None if options.tickets is None else read_tickets(options.tickets)
    faults = [*map(_fault, options.faults or ())]
    if faults and any(models_in_use().values()):
        raise ConfigError("Only the simulator can have --faults. Set COURSE_MODEL=fake, or leave them out.")
    if options.max_usd is not None and not options.price and not models_in_use()[""]:
        raise ConfigError(
            "With the simulator, --max-usd needs --price IN OUT, in dollars for a million tokens."
        )
    budget = Budget(options.max_requests, options.max_tokens, options.max_usd, prices=_prices(options.price))
    if options.out:
        result_folder.prepare(options.out)  # Now, so that a bad folder does not cost a paid run.
    print(f"Running with {describe_models()}.", flush=True)
    results = arena(
        teams,
        tickets,
        trials=options.trials,
        model=FakeLLM(faults=faults) if faults else None,
        concurrency=options.concurrency,
        budget=budget,
        seed=options.seed,
    )
    try:
        print(f"\n{results!r}", flush=True)
        if len({run.ticket.kind for run in results.runs}) > 1:
            print(f"\n{results.by_kind()!r}")
        if failures := results.failures():
            print(f"\n{count(len(failures), 'failure')}, such as:")
            print("\n".join(shorten(repr(run)[1:-1], 160) for run in failures[:MOST_FAILURES]))
    finally:  # Even if the output is a pipe that has closed.
        if options.out and results.runs:
            result_folder.save(results, options.out)
            print(f"\nSaved in {options.out}.")
    return 130 if results.stopped == INTERRUPTED else int(bool(results.stopped))


def _team(name: str) -> Team:
    if name.lower() in KINDS:
        return name.lower()
    file, _, function = name.rpartition(":")
    if not file.endswith(".py"):
        raise ConfigError(f"{name!r} is not a team. Use file.py:function, or one of: {', '.join(KINDS)}.")
    path = Path(file).resolve()
    spec = spec_from_file_location(f"arena_team_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise ConfigError(f"There is no file {file}. Check the path.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(path.parent))  # So that it can import its neighbours, as a script can.
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise ConfigError(
            f"{file} failed to load: {in_brief(error)}. Run it by itself to see where."
        ) from error
    if not hasattr(module, function):
        raise ConfigError(f"{file} has no {function!r}. Define it as: def {function}(shop, model).")
    team: Team = getattr(module, function)
    return team


def _fault(text: str) -> Fault:
    kind, _, rest = text.partition(":")
    agent, _, rate = rest.partition(":")
    if not rate and "." in agent:  # No agent has a dot in its name, so this is KIND:RATE.
        agent, rate = "", agent
    try:
        return Fault(kind, agent or None, float(rate or 1))
    except ValueError:
        raise ConfigError(
            f"{text!r} is not KIND[:AGENT[:RATE]], as in repeat_step:refund_expert:0.3."
        ) from None


def _prices(price: list[float] | None) -> Prices | None:
    """The one price, for every model in use."""
    if not price:
        return None
    names = [choice.model if choice else "fake" for choice in models_in_use().values()]
    return dict.fromkeys(names, (price[0], price[1]))
