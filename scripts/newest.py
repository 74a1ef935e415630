"""Run the whole suite on the newest dependencies, with deprecation warnings as errors: python scripts/newest.py

It uses a temporary environment, and changes nothing here. The tests marked `services` run too; those of
the sandbox need Linux and bubblewrap. Further arguments go to pytest.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    unwanted = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    with tempfile.TemporaryDirectory(prefix="course-newest-", ignore_cleanup_errors=True) as folder:
        venv.create(folder, with_pip=True)
        python = str(Path(folder, "Scripts" if os.name == "nt" else "bin", "python"))
        tests = ["--deprecations", "--nbval", "--nbval-current-env", "-n", "auto", "--dist", "loadscope"]
        for command in (
            ["pip", "install", "--quiet", "-e", ".[providers,test]"],
            ["course_lib", "doctor"],
            ["pytest", *tests, "-m", "not live", *sys.argv[1:]],
        ):
            if status := subprocess.call([python, "-m", *command], cwd=ROOT, env=environment):
                sys.exit(status)
