"""The manual: each guide's commands work, each link leads somewhere, and each field is listed."""

import re

import pytest
import yaml
from support.cluster import RATE, SITE
from support.commands import saved, status, wait_until
from support.guides import BLOCK, ROOT, Guide

from tidesort.schema import limits, machines, records, sites, sweeps


def change(file, **fields):
    saved(file, **yaml.safe_load(file.read_text()) | fields)


@pytest.mark.cluster
@pytest.mark.long
def test_the_guide_to_accepting_a_machine(tmp_path, cluster):
    guide = Guide("guide-accept.md", tmp_path, cluster.on(cwd=tmp_path), cluster.environment)
    change(tmp_path / "mine.yaml", **SITE, partition="batch", modules=[])
    # These hosts share their cores with each other and with other work, so any may seem slow.
    change(tmp_path / "limits.yaml", host_tolerance="10000%", link_tolerance="10000%")
    guide.follow("tidesort plan")

    cluster.set_rate("node2", "100mbit")
    assert "slow link (node2)" in guide.follow("tidesort accept screen", status=1)
    cluster.set_rate("node2", RATE)

    guide.follow("tidesort run soak", status=1)
    guide.follow("tidesort accept trial", status=1)
    assert guide.follow("cat corrupt.txt").split() == ["node3"]

    guide.follow("tidesort status")
    asked = {"out": tmp_path / "week1", "before": cluster.on(), "env": cluster.environment}
    wait_until(lambda: status(**asked)["state"] != "running", 3000, 10)
    guide.follow("tidesort accept week1")
    assert "SHA-256" in (tmp_path / "acceptance.md").read_text()

    nightly = guide.steps[0][0]
    guide.follow("tidesort run nightly.yaml")
    for night in range(2, 9):
        cluster.set_rate("node2", "100mbit" if night >= 5 else RATE)
        guide.run(nightly)
    fifth = sorted(tmp_path.glob("results/nightly-*"))[4]
    assert fifth.name in guide.follow("tidesort trend", status=1)
    cluster.set_rate("node2", RATE)
    guide.finish()


@pytest.mark.long
def test_the_guide_to_reproducing_the_paper(tmp_path):
    guide = Guide("guide-paper.md", tmp_path)
    guide.link_checkout()
    guide.finish()
    assert (tmp_path / "build/figures/figure1.png").exists()
    assert (tmp_path / "mine/figures/figure1-measured-local-mpi.png").exists()
    assert (tmp_path / "mine/report.pdf").read_bytes().startswith(b"%PDF")


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("data/**/README.md")]:
        prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken


@pytest.mark.parametrize(
    ("page", "models"),
    [
        ("sweeps.md", [sweeps.Sweep]),
        ("supercomputer.md", [sites.Site, sites.Partition]),
        ("containers.md", [sites.Image]),
        ("install.md", [sites.Spack]),
        ("verdicts.md", [limits.Limits, limits.Rule]),
        ("soak.md", [limits.SoakLimits]),
        ("simulation.md", [machines.Machine]),
        ("records.md", [records.Record, records.Links, records.Interval, records.Sample]),
    ],
)
def test_a_page_names_every_field_of_its_files(page, models):
    text = (ROOT / "docs" / page).read_text()
    fields = {name for model in models for name in model.model_fields} - {"format"}
    assert {name for name in fields if not re.search(rf"`{name}`|\b{name}: ", text)} == set()
