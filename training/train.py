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
from random import Random
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from course_lib.fake.simulator import network
from course_lib.fake.simulator.clauses import Clause, act_features, text_features
from course_lib.fake.simulator.conditions import condition_features
from course_lib.fake.simulator.meaning import terms
from course_lib.fake.simulator.text import has, ids, spaced, stems
from course_lib.fake.simulator.tools import colleague
from course_lib.fake.simulator.values import MOMENT, numbers
from training import cases, examples, variants
from training.examples import ACTS, LABELS, Domain, Part, all_sentences
from training.learning import Arrays, Cases, as_bytes, train, word_vectors
from training.tagging import train_tagger

FOLDS = 4
SUMS = "add|plus|minus|subtract|times|multipl|divid|square|doubl|hal[fv]|percent|together"
KINDS, TAGS = ["look", "change", "agent"], [*ACTS, *LABELS["prompts"]]
# How many features each of the small networks keeps.
MOST = {"kinds": 5000, "roles": 3000, "results": 5000, "conditions": 5000, "languages": 2500}
MOST |= dict.fromkeys(("sums", "questions", "remarks"), 2500)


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


@cache
def labelled_turns() -> list[tuple[list[Part], str]]:
    """Each with its kind, as `clauses` takes it."""
    random, examples = Random(0), [turns for domain in domains() for turns in domain.examples]
    examples += [[turn] for turn in variants.composed(written(), 24_000)]
    texts = [(turn, "turn" if at else "request") for turns in examples for at, turn in enumerate(turns)]
    texts += [(variants.roughened(turn, random), kind) for turn, kind in texts if random.random() < 0.3]
    # Whatever can open a conversation can come later in one too.
    texts = [(turn, "turn" if random.random() < 0.2 else kind) for turn, kind in texts]
    return texts + [(parts, "prompt") for parts in all_sentences("prompts")] * 2


def clause_network() -> Arrays:
    tagged = [cases.tagged(turn, kind, TAGS) for turn, kind in labelled_turns()]
    return train_tagger("clauses", tagged, TAGS, size=56, width=96, epochs=10)


def act_network() -> Arrays:
    said = dict.fromkeys((part.act, part.text, kind) for turn, kind in labelled_turns() for part in turn)
    own = cases.labelled([(act, act_features(text, kind)) for act, text, kind in said], TAGS)
    return train("acts", own, TAGS, most=9000, width=24, epochs=4, drop=0.35, rate=0.04)


def sentence_cases() -> dict[str, list[tuple[str, network.Features]]]:
    """By network. Where any ordinary request would get a certain label, some are added with it."""
    roles, random = all_sentences("roles"), Random(0)
    roles += [(label, "", about) for label, _, about in roles] + [
        (label, name, "") for label, name, _ in roles[::2]
    ]
    plain = [d for d in written() if not any(p.act == "write" for e in d.examples for p in e[0])]
    desks = [desk for domain in plain for desk in domain.workers.items() if "math" not in spaced(desk[0])]
    roles += [("other", *desk) for desk in desks[::2]]
    turns = [turn for domain in written() for turns in domain.examples for turn in turns]
    served = [part for d in written() if d.workers for turns in d.examples for part in turns[0]]
    asked = [part.text for part in served if part.act in ("order", "ask")]
    asked = [
        text for text in asked if ids(text) or not has(r"\d|total|sum|average|mean|differ|combin|how m", text)
    ]
    texts = {name: all_sentences(name) for name in ("results", "sums", "questions", "remarks", "languages")}
    texts["languages"] += [("English", " ".join(p.text for p in turn)) for turn in random.sample(turns, 6000)]
    texts["sums"] += [("none", text) for text in random.sample([t for t in asked if not has(SUMS, t)], 2500)]
    texts["sums"] += [row for row in texts["sums"] if row[0] != "none"]
    texts["sums"] = [(label, Clause(text, "").bare) for label, text in texts["sums"]]
    return {name: [(label, text_features(text)) for label, text in rows] for name, rows in texts.items()} | {
        "kinds": [
            (d.tools[name].kind, t.features) for d in written() for name, t in cases.tools_in(d).items()
        ],
        "roles": [(label, colleague(name, about).features) for label, name, about in roles],
        "conditions": [
            (label, condition_features(Clause(condition, "").bare, fact, order))
            for label, condition, fact, order in all_sentences("conditions")
        ],
    }


def sentence_networks() -> Arrays:
    found: Arrays = {}
    for name, rows in sentence_cases().items():
        labels = LABELS.get(name, KINDS)
        own = cases.labelled(rows, labels)
        width, epochs = (24, 12) if name == "conditions" else (16, 20)
        found |= train(name, own, labels, most=MOST[name], width=width, epochs=epochs, drop=0.4, rate=0.03)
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
    return train("fit", sum(parts, Cases()), most=1500, width=64, epochs=7, drop=0.1, rate=0.03, members=4)


def _job(work: Callable[..., Any], weights: Arrays, *arguments: Any) -> Any:
    _use(weights)
    gc.disable()  # It would search the millions of features again and again.
    with threadpool_limits(1):  # Sums must be made in the same order every time.
        return work(*arguments)


def trained() -> Arrays:
    weights = _job(words, {"terms": as_bytes([])})
    with get_context("spawn").Pool(2) as pool:
        tagger = pool.apply_async(
            _job, (clause_network, weights)
        )  # The longest job, which nothing waits for.
        *folds, whole = pool.starmap(_job, [(vectors, weights, fold) for fold in range(FOLDS + 1)], 1)
        weights |= whole
        parts = pool.starmap(_job, [(slot_cases, weights | own, fold) for fold, own in enumerate(folds)], 1)
        jobs = [(slot_network, weights, parts), (act_network, weights), (sentence_networks, weights)]
        for found in pool.starmap(_job, jobs, 1):
            weights |= found
        parts = pool.starmap(_job, [(fit_cases, weights | own, fold) for fold, own in enumerate(folds)], 1)
        weights |= tagger.get()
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
