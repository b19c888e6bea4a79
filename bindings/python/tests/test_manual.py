"""Runs the Python of the manual."""

import re

import pytest


def blocks(page, language):
    return "".join(re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL))


@pytest.fixture
def tutorial(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    (tmp_path / "keep.json").write_text(blocks(root / "docs/tutorial.md", "json"))
    return root / "docs/tutorial.md"


def test_tutorial_prints_what_the_c_program_does(tutorial, capsys):
    exec(blocks(tutorial, "python"), {})
    assert capsys.readouterr().out == blocks(tutorial, "text")


def test_guide_draws_its_heat_map(tutorial, tmp_path):
    names = {}
    exec(blocks(tutorial.with_name("python.md"), "python"), names)
    assert 0.1 < names["seen"].mean() < 0.5 and (tmp_path / "seen.png").exists()
