"""Pin a release, so that the tests hold later code to it: python scripts/pin_release.py CHECKOUT

CHECKOUT is an untouched copy of the release, as `git worktree add CHECKOUT COMMIT` makes. Its code writes every
fixture, into tests/release/VERSION/. A pin that exists is never replaced.
"""

import argparse
import os
import shutil
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    checkout = parser.parse_args().checkout.resolve()
    if not (checkout / "course_lib").is_dir():
        sys.exit(f"{checkout} has no course_lib. Give the folder of a checkout of the release.")
    version = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    if (target := ROOT / "tests" / "release" / version).exists():
        sys.exit(
            f"{target} exists, so it was left alone. Give a new release a new version in pyproject.toml."
        )

    # The release's library goes first, here and in the processes that mark notebooks.
    sys.path[:0], sys.dont_write_bytecode = [str(checkout), str(ROOT)], True
    os.environ.update(PYTHONPATH=str(checkout), PYTHONDONTWRITEBYTECODE="1", COURSE_MODEL="fake")
    import course_lib

    if not Path(course_lib.__file__).is_relative_to(checkout):
        sys.exit(
            f"Python imported {course_lib.__file__}. Use an environment in which {checkout} can go first."
        )
    from tests.release.make_files import pin_files
    from tests.release.make_interface import pin_interface
    from tests.release.make_labs import pin_labs
    from tests.release.make_runs import pin_runs

    with TemporaryDirectory() as scratch:
        (pins := Path(scratch, "pins")).mkdir()
        (work := Path(scratch, "work")).mkdir()
        os.chdir(work)
        pin_interface(checkout, pins)
        pin_runs(pins)
        pin_files(pins)
        pin_labs(checkout, pins)
        os.chdir(ROOT)
        shutil.copytree(pins, target)
    print(f"Pinned {version} in {target}.")


if __name__ == "__main__":
    main()
