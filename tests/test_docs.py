"""The manual against the product. Commands that train, build or need a third party are only parsed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import dropwhile, takewhile
from pathlib import Path

import pytest
import typer

from placewise.settings import Settings
from placewise_app.cli import app
from tests.servers import running

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
RUNNABLE = re.compile(r"grpcurl .*127.0.0.1:50051|placewise (standardize|rerank|alias|index (list|prune))")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


LINES = [
    re.sub(r"\s+# .*", "", line).replace(".venv/bin/", "")
    for text in PAGES.values()
    for block in blocks(text, "sh")
    for line in block.replace("\\\n", " ").replace("|\n", "| ").splitlines()
]


@pytest.mark.parametrize(
    "line", [line for line in LINES if re.search(r"(^| )placewise [a-z]", line) and " -n placewise " not in line]
)
def test_a_command_exists_with_its_options(line):
    words = list(dropwhile(lambda word: word != "placewise", shlex.split(line)))[1:]
    command, words = typer.main.get_command(app), list(takewhile(lambda word: word not in "&>|<", words))
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert {word for word in words if word.startswith("--")} <= {
        name for each in command.params for name in each.opts + each.secondary_opts
    }


def test_the_everyday_commands_run(home, tmp_path):
    own = tmp_path / "home"
    shutil.copytree(home / "releases", own / "releases", copy_function=os.link)
    shutil.copy(home / "current", own)
    (tmp_path / "phrases.txt").write_text("Oslo\n")
    (tmp_path / "people.csv").write_text("location\nOslo\n")
    (tmp_path / "edits.csv").write_text(blocks(PAGES[ROOT / "docs/indexer.md"], "csv")[0])
    environment = {
        **os.environ,
        "PLACEWISE_HOME": str(own),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    lines = [
        line
        for line in dict.fromkeys(LINES)
        if RUNNABLE.search(line) and "kubectl" not in line and "docker" not in line
    ]
    assert len(lines) > 15
    with running("serve", own) as server:
        for line in lines:
            if "grpcurl" not in line or shutil.which("grpcurl"):
                command = line.replace("127.0.0.1:50051", server.address)
                ran = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
                assert ran.returncode == 0, f"{line}\n{ran.stderr}"


def test_every_make_target_exists():
    targets = set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    assert {
        name for text in PAGES.values() for name in re.findall(r"(?:`|^)make ([\w-]+)", text, re.MULTILINE)
    } <= targets


def test_the_settings_are_those_that_the_manual_names():
    def named(text):
        return {name.lower() for name in re.findall(r"PLACEWISE_(\w+)\b(?!\*)", text)}

    assert (
        named(PAGES[ROOT / "docs/configuration.md"]) == named("".join(PAGES.values())) == Settings.model_fields.keys()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)
    ):
        target = (page.parent / link).resolve() if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], (
                link,
                anchor,
            )
