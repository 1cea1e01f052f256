"""The manual's commands, queries and settings really work."""

import re
import runpy
import shlex
import tomllib
from pathlib import Path
from typing import get_args

import click
import pytest

from labelwh import open_study
from labelwh.cli import main
from labelwh.study import Study, parse_study
from labelwh.study.section import Section
from tests.studies import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(text):
    return [
        shlex.split(line, comments=True)[1:] for line in re.findall(r"^ *(labelwh .*)", text, re.M)
    ]


def test_the_tutorial_goes_from_a_raw_file_to_an_external_validation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, text in blocks(ROOT / "docs/tutorial.md"):
        if language == "toml":
            Path("study/study.toml").write_text(text)
        elif language == "python":
            exec(text, {})
        else:
            for _, folder, *words in commands(text):
                run(open_study(folder), *words, *["--jobs=1"] * (words[0] == "fit"))
    assert Path("figures/tradeoff_brier.pdf").exists()
    assert "imported/extra_trees" in Path("study/report.html").read_text()
    here, there = (
        open_study(name).query("select brier from external.tradeoff").item()
        for name in ("study", "their-folder")
    )
    assert here == pytest.approx(there)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_settings_commands_queries_and_links_are_valid(page, fitted):
    for language, text in blocks(page):
        if language == "toml":
            parse_study(tomllib.loads(text), page.name)
        elif language == "sql":
            assert fitted.query(text).width
        for words in commands(text) if language == "sh" else []:
            name, *arguments = words[2:] if words[0] == "-w" else words
            main.commands[name].make_context(name, arguments)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("name", main.commands)
def test_a_commands_help_shows_an_example(name):
    command = main.commands[name]
    assert re.search(rf"Example:\n.*labelwh .*\b{name}\b", command.get_help(click.Context(command)))


def test_the_example_queries_find_rows(fitted):
    queries = sorted(ROOT.glob("warehouse/queries/*.sql"))
    assert len(queries) == 10
    for query in queries:
        assert len(run(fitted, "sql", "-f", query, "--format", "csv").stdout.splitlines()) > 1, (
            query.name
        )


def test_the_schema_page_is_what_the_comments_say():
    expected = runpy.run_path(str(ROOT / "docs/schema.py"))["page"]()
    assert (ROOT / "docs/schema.md").read_text(encoding="utf-8") == expected, "run `make docs`"


def keys(section):
    for name, field in section.model_fields.items():
        kinds = [
            kind
            for kind in (field.annotation, *get_args(field.annotation))
            if isinstance(kind, type)
        ]
        inner = [kind for kind in kinds if issubclass(kind, Section)]
        yield from keys(inner[0]) if inner else [field.alias or name] * (not field.exclude)


def test_the_study_reference_has_every_key():
    text = (ROOT / "docs/study.md").read_text(encoding="utf-8")
    assert [key for key in keys(Study) if f"`{key}`" not in text] == []


@pytest.mark.parametrize(
    ("name", "files", "models", "query", "expected"),
    [
        (
            "support2",
            ["--cohort=support2/support2.csv", "--ratings=support2/support2.csv"],
            "control/logistic",
            "select count(*) from predictions",
            9075,
        ),
        (
            "icare",
            ["--cohort=icare/patients.csv"],
            "control/logistic",
            "select count(distinct (Hospital, fold)) from folds join covariates using (patient_id)",
            5,
        ),
        (
            "pbcseq",
            ["--cohort=pbcseq/pbcseq.csv", "--series=labs=pbcseq/pbcseq.csv"],
            "fine_gray/all",
            "select min(at_risk) from landmark_metrics",
            225,
        ),
    ],
)
def test_an_example_study_runs_on_its_real_data(
    shared, new_study, monkeypatch, name, files, models, query, expected
):
    study = new_study((ROOT / "examples" / name / "study.toml").read_text())
    monkeypatch.chdir(shared / "data")
    run(study, "ingest", *files)
    study.fit(models, jobs=1)
    assert study.query(query).item() == expected
    assert models in study.report().read_text()
