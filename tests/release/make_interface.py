"""Pin a release's names and commands. scripts/pin_release.py runs this on the release's own library."""

import re

from course_lib.cli import main
from tests.release.commands import describe_commands, parser_of
from tests.release.instances import instances
from tests.release.names import ATTRIBUTE, describe, find, members_of
from tests.release.pins import read_json, write_entries

# The installed `course` script calls the first. The manual names the second in prose alone.
ALSO_PUBLIC = ("course_lib.cli:main", "course_lib.tables:as_text_cell")


def course_text(checkout):
    """All that a reader of the release sees: notebooks' cells, checks and the manual."""
    notebooks = [
        path for name in ("chapters", "labs", "solutions") for path in checkout.glob(f"{name}/*.ipynb")
    ]
    cells = ["".join(cell["source"]) for path in notebooks for cell in read_json(path)["cells"]]
    pages = [*checkout.glob("labs/checks/*.py"), *checkout.glob("docs/*.md"), checkout / "README.md"]
    return "\n".join([*cells, *(page.read_text(encoding="utf-8") for page in pages)])


def public_paths(checkout):
    text, paths = course_text(checkout), set(ALSO_PUBLIC)
    for module, names in re.findall(r"from (course_lib[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        paths |= {f"{module}:{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names)}
    paths |= {f"{module}:{name}" for module, name in re.findall(r"`(course_lib[\w.]*)\.(\w+)\(", text)}
    for section in (checkout / "docs/api.md").read_text(encoding="utf-8").split("\n## `")[1:]:
        rows = re.findall(r"(?m)^\| `(\w+)", section)
        constants = re.findall(r"`(\w+)`", section.partition("\nConstants:")[2])
        paths |= {f"{section.partition('`')[0]}:{name}" for name in rows + constants}
    for path in [path for path in paths if describe(find(path))["is"] == "module"]:
        module, name = path.split(":")  # Imported whole, and then used as `module.name`.
        used = re.findall(rf"\b{name}\.(\w+)", text)
        paths |= {f"{module}.{name}:{each}" for each in used if hasattr(find(path), each)}
    return sorted(paths)


def pin_interface(checkout, pins):
    public = {path: find(path) for path in public_paths(checkout)}
    write_entries(pins / "names.json", {path: describe(thing, public) for path, thing in public.items()})

    in_use, attributes = set(re.findall(r"[.`](\w+)", course_text(checkout))), {}
    for title, instance in instances().items():
        members = dict.fromkeys(getattr(instance, "__dict__", ()), ATTRIBUTE) | members_of(type(instance))
        attributes[title] = {name: pin for name, pin in members.items() if name in in_use and name[0] != "_"}
    write_entries(pins / "attributes.json", attributes)
    write_entries(pins / "commands.json", describe_commands(parser_of(main)))
