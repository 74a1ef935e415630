"""Trains the simulator's weights from the examples: python -m training.train [--check]"""

import argparse
import gc
import io
import re
import sys
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from math import log
from multiprocessing import get_context
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from course_lib.fake.simulator import network
from course_lib.fake.simulator.clauses import Clause
from course_lib.fake.simulator.conditions import condition_features
from course_lib.fake.simulator.meaning import terms
from course_lib.fake.simulator.results import outcome_features
from course_lib.fake.simulator.text import spaced, stems
from course_lib.fake.simulator.tools import colleague
from course_lib.fake.simulator.values import MOMENT, numbers
from training import cases, examples, variants
from training.examples import ACTS, LABELS, Domain, all_sentences
from training.learning import Arrays, Cases, as_bytes, train, word_vectors

FOLDS = 4
KINDS = ["look", "change", "agent"]


@cache
def written() -> list[Domain]:
    return [
        domain
        for path in sorted((examples.FOLDER / "requests").glob("*.txt"))
        for domain in examples.domains(path)
    ]


@cache
def domains() -> list[Domain]:
    return [*map(variants.varied, written())]


def words() -> Arrays:
    """The terms that several domains use, how rare each is, and the rewordings."""
    used, tools, reworded = Counter[str](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    for domain in written():
        parts = [part for turns in domain.examples for turn in turns for part in turn]
        own = [f"{tool.title} {tool.description}" for tool in cases.tools_in(domain).values()]
        used.update({term for text in (*own, *(part.text for part in parts)) for term in terms(text)})
        tools.update(term for text in own for term in terms(text))
        tools.update(term for part in parts[::8] for term in terms(part.text))
        fixed = {
            name
            for t in domain.tools.values()
            for name, p in t.parameters.items()
            if "enum" in p and p["type"] == "string"
        }
        for part in parts:
            for mark in part.marks:
                said = part.text[mark.start : mark.end].lower()
                is_new = mark.value and mark.value.lower() not in (said, "@", "true", "false")
                if is_new and mark.parameter not in fixed and not (numbers(said) or MOMENT.search(said)):
                    reworded[said][str(mark.value)] += 1
    for kind, column in (("results", 1), ("conditions", 1), ("conditions", 2), ("roles", 2)):
        rows = all_sentences(kind)
        used.update(
            t
            for at in range(0, len(rows), 40)
            for t in {t for r in rows[at : at + 40] for t in terms(r[column]) if " " not in t}
        )
    phrases = [phrase for sides in all_sentences("paraphrases") for side in sides for phrase in side]
    used.update({t: 12 for phrase in phrases if len(phrase.split()) < 3 for t in terms(phrase)})
    kept = sorted(term for term, count in used.items() if count >= (12 if " " in term else 3))
    orders = [
        Clause(p.text, "").bare
        for d in written()
        for turns in d.examples
        for p in turns[0]
        if p.act == "order"
    ]
    orders += [tool.description for d in written() for tool in d.tools.values() if tool.kind == "change"]
    orders += [
        phrase
        for path in (examples.FOLDER / "sentences").glob("paraphrases_actions*")
        for sides in examples.sentences(path)
        for phrase in sides[0][:3]
    ]
    texts = [
        *orders,
        *(p.text for d in written() for turns in d.examples for p in turns[0] if p.act != "order"),
    ]
    opens = Counter(
        stem for text in orders for stem in stems(text)[:1] if not re.match(r"(?i)(?:the|my|an?|our) ", text)
    )
    anywhere = Counter(stem for text in texts for stem in stems(text))
    total = max(tools.values())
    lines = [
        "\t".join([said, *(value for value, _ in own.most_common(3))])
        for said, own in sorted(reworded.items())
    ]
    return {
        "terms": as_bytes(kept),
        "rarity": np.array([round(10 * log(2 * total / (tools[term] + 3))) for term in kept], np.int8),
        "verbs": np.array([min(3, int(6 * opens[term] / (anywhere[term] + 1))) for term in kept], np.int8),
        "rewordings": as_bytes(line for line in lines if len(line) < 80),
    }


def vectors(fold: int) -> Arrays:
    """Without one fold's domains, so that the networks learn how far to trust vectors on tools that are new."""
    own = [domain for at, domain in enumerate(written()) if at % FOLDS != fold]
    pairs, kept = cases.pairs(own), network.lines("terms")
    # A term that is seen alone, or often, is known better than one that came up in a few long requests.
    seen = Counter[str]()
    for text in (text for pair in pairs for text in (pair.said, pair.meant)):
        seen.update(dict.fromkeys(text, max(1, 27 // max(1, len(text)) ** 2 + (len(text) < 4) * 5)))
    trust = [round(100 * (seen[term] / (seen[term] + 10)) ** 0.5) for term in kept]
    return {"vectors": word_vectors(pairs, kept), "trust": np.array(trust, np.int8)}


def clause_networks() -> Arrays:
    conversations = [turns for domain in domains() for turns in domain.examples]
    conversations += [[turn] for turn in variants.composed(written(), 8000)]
    prompts = all_sentences("prompts")
    turns = [turn for own in conversations for turn in own]
    return (
        train(
            "request breaks",
            cases.breaks(turns),
            ["no", "yes"],
            most=22_000,
            width=12,
            epochs=4,
            drop=0.15,
            rate=0.035,
        )
        | train(
            "request acts",
            cases.acts(conversations, ACTS),
            ACTS,
            most=22_000,
            width=24,
            epochs=10,
            drop=0.35,
            rate=0.035,
        )
        | train("prompt breaks", cases.breaks(prompts), ["no", "yes"], most=4000, width=12, epochs=20)
        | train(
            "prompt acts",
            cases.acts([[p] for p in prompts], LABELS["prompts"]),
            LABELS["prompts"],
            most=5000,
            epochs=30,
        )
    )


def sentence_networks() -> Arrays:
    tools = [
        (d.tools[name].kind, tool.features) for d in domains() for name, tool in cases.tools_in(d).items()
    ]
    roles = [(label, colleague(name, about).features) for label, name, about in all_sentences("roles")]
    roles += [(label, colleague("", about).features) for label, _, about in all_sentences("roles")]
    roles += [(label, colleague(name, "").features) for label, name, _ in all_sentences("roles")[::2]]
    desks = [
        own
        for d in domains()
        if not any(p.act == "write" for e in d.examples for p in e[0])
        for own in d.workers.items()
    ]
    roles += [("other", colleague(*desk).features) for desk in desks[::2] if "math" not in spaced(desk[0])]
    results = [(label, outcome_features(text)) for label, text in all_sentences("results")]
    conditions = [(label, condition_features(*texts)) for label, *texts in all_sentences("conditions")]
    found: Arrays = {}
    for name, rows, most in (
        ("kinds", tools, 6000),
        ("roles", roles, 4000),
        ("results", results, 6000),
        ("conditions", conditions, 900),
    ):
        labels = LABELS.get(name, KINDS)
        found |= train(
            name, cases.labelled(rows, labels), labels, most=most, width=12, epochs=20, drop=0.4, rate=0.025
        )
    return found


def _use(weights: Arrays) -> None:
    """Has the simulator work with these weights, and forget what it worked out with others."""
    for name, module in [*sys.modules.items()]:
        for value in vars(module).values() if name.startswith(network.__package__) else ():
            getattr(value, "cache_clear", lambda: None)()
    network.STORED.clear()
    network.STORED.update(weights)


def slot_cases(fold: int) -> Cases:
    return cases.values(domains()[fold::FOLDS])


def fit_cases(fold: int) -> Cases:
    return cases.choices(domains()[fold::FOLDS])


def slot_network(parts: Sequence[Cases]) -> Arrays:
    return train("slots", sum(parts, Cases()), most=20_000, width=40, epochs=7, drop=0.15)


def fit_network(parts: Sequence[Cases]) -> Arrays:
    return train("fit", sum(parts, Cases()), most=1500, width=128, epochs=8, drop=0.08, rate=0.03)


def _job(work: Callable[..., Any], weights: Arrays, *arguments: Any) -> Any:
    _use(weights)
    gc.disable()  # It would search the millions of features again and again.
    with threadpool_limits(1):  # Sums must be made in the same order every time.
        return work(*arguments)


def trained() -> Arrays:
    weights = _job(words, {"terms": as_bytes([])})
    with get_context("spawn").Pool(2) as pool:
        *folds, whole = pool.starmap(_job, [(vectors, weights, fold) for fold in range(FOLDS + 1)], 1)
        weights |= whole
        parts = pool.starmap(_job, [(slot_cases, weights | own, fold) for fold, own in enumerate(folds)], 1)
        jobs = [(slot_network, weights, parts), (clause_networks, weights), (sentence_networks, weights)]
        for found in pool.starmap(_job, jobs, 1):
            weights |= found
        parts = pool.starmap(_job, [(fit_cases, weights | own, fold) for fold, own in enumerate(folds)], 1)
    return weights | _job(fit_network, weights, parts)


def packed(weights: Arrays) -> bytes:
    """As `numpy.savez_compressed` would write them, but with no dates, so that the bytes can be compared."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in sorted(weights):
            np.save(array := io.BytesIO(), weights[name])
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), array.getvalue(), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="compare with the shipped weights, and write nothing"
    )
    is_check, data = parser.parse_args().check, packed(trained())
    if is_check:
        sys.exit(0 if data == network.WEIGHTS.read_bytes() else "The weights differ from the shipped ones.")
    network.WEIGHTS.write_bytes(data)
    print(f"Wrote {len(data):,} bytes.")


if __name__ == "__main__":
    main()
