"""Whole commands while another program holds one core, with the default threads and with one.

python benchmarks/busy.py DATA TARGET
"""

import machine  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path


def seconds(*words):
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "gpcli", *map(str, words)]
        return machine.seconds(
            lambda: subprocess.run(line, check=True, capture_output=True, cwd=folder)
        )


def main(source, target):
    commands = [("train", "--gp"), ("train", "--model", "lightgcn"), ("attack", "--target", target)]
    machine.header("command", "default, s", "--threads 1, s", "ratio")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other_program:
        try:
            for command in commands:
                usual = seconds(*command, Path(source).resolve())
                alone = seconds(*command, Path(source).resolve(), "--threads", 1)
                figures = f"{usual:.1f}", f"{alone:.1f}", f"{usual / alone:.2f}"
                machine.row(" ".join(command), *figures)
        finally:
            other_program.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
