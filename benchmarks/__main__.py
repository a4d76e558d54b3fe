"""Run one benchmark: `python -m benchmarks NAME --data FOLDER [--json]`."""

import argparse
import ast
import contextlib
import importlib
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path


def catalogue() -> dict[str, str]:
    """Each module here that defines `run`, with the first line of its docstring."""
    here = Path(__file__).parent
    files = {p.stem: p for p in here.glob("*.py")}
    files |= {p.parent.name: p for p in here.glob("*/__init__.py")}
    modules = {name: ast.parse(path.read_bytes()) for name, path in files.items()}
    return {
        name: (ast.get_docstring(module) or "").partition("\n")[0]
        for name, module in sorted(modules.items())
        if any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in module.body)
    }


def main() -> None:
    benchmarks = catalogue()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", nargs="?", choices=benchmarks, help="leave out to list them")
    parser.add_argument("--data", type=Path, help="the data folder; see docs/benchmarks.md")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    options = parser.parse_args()
    if not options.name:
        for name, summary in benchmarks.items():
            print(f"{name:14}{summary}")
        return
    if not (options.data and options.data.is_dir()):
        parser.error("--data must name the data folder")

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would time the compiler
    with contextlib.redirect_stdout(sys.stderr):
        module = importlib.import_module(f"benchmarks.{options.name}")
        figures = list(module.run(options.data.resolve()))
    if options.json:
        print(json.dumps([asdict(figure) for figure in figures], indent=1, default=float))
        return
    for figure in figures:
        verdict = f"  ({figure.target}: {'met' if figure.met else 'MISSED'})"
        print(f"{figure.value:12,.2f}  {figure.name}{verdict if figure.target else ''}")


if __name__ == "__main__":
    main()
