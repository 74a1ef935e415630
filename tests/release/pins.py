"""Where the pins are: a folder for each release, which scripts/pin_release.py makes and nobody edits."""

import json
from pathlib import Path

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/names.json"))


def read_json(path):
    return json.loads(path.read_bytes())


def each_pin(file):
    """(release, key, pin) for every entry of that file, in every release."""
    return [(release.name, *entry) for release in RELEASES for entry in read_json(release / file).items()]
