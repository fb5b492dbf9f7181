import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mmdlab


def test_an_installed_wheel_reports_on_its_own_example_without_torch(tmp_path):
    site, root = tmp_path / "site", Path(__file__).parents[1]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, root], check=True)
    (site / "torch.py").write_text("raise ImportError('torch is not installed')")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = "from mmdlab._utils.files import NOTEBOOKS; print(NOTEBOOKS)"
    assert subprocess.check_output([sys.executable, "-c", where], **options) == f"{site / 'mmdlab/notebooks'}\n"
    printed = subprocess.check_output([sys.executable, site / "bin/mmdlab", "evaluate"], **options)
    result = mmdlab.Evaluation.load(tmp_path / "out/results.json")
    assert set(result.summary.index) == {"GRAN", "EDP-GNN"}
    usual = result.scores.query("protocol == 'gran' and not on_floor")
    assert result.preferred == "GRAN"
    assert usual.model[usual.groupby("descriptor").mmd2.idxmin()].nunique() == 2, "the usual scores should disagree"
    assert printed.startswith(result.conclusion[0])
    assert result.conclusion[0] in (tmp_path / "out/report.html").read_text(encoding="utf-8")

    # The README quotes this run.
    readme = (root / "README.md").read_text(encoding="utf-8")
    assert result.conclusion[0] in readme
    components = result.diagnosis.query("property == 'components'").set_index("model").generated
    for name, row in result.summary.iterrows():
        quoted = re.search(rf"^\| \**{name}\** \|(.*)", readme, re.MULTILINE)[1]
        degree, orbit = usual[usual.model == name].set_index("descriptor").mmd2[["degree", "orbit"]]
        measured = [degree, orbit, row.mmd2, round(row.error, 3), 100 * row.rewired, components[name]]
        assert [*map(float, re.findall(r"\d[\d.]*", quoted))] == pytest.approx(measured, rel=0.15)
