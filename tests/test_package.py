"""The shipped workflows and the built wheel."""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from copy import deepcopy
from pathlib import Path

import numpy as np
from AnyQt.QtCore import QUrl
from Orange.evaluation import CA

from scripts.workflow import BENCH, COMPARISON, MARKERS, STUDIES, TUMOURS, Workflow, orange, spin

from .widgets.helpers import edit, held_run

ROOT = Path(__file__).parents[1]


def opened(file):
    workflow = Workflow(file)
    assert not workflow.errors()
    return workflow


def test_the_example_calls_the_tumours_and_withholds_the_outsiders():
    with TUMOURS.open("rb") as file:
        first = opened(file)
    calls = first.widgets["Prediction"].calls
    inside = calls.truth != "non-SRBCT"
    wrong, called = calls.winners != calls.truth, calls.result.called
    assert inside.sum() == 20 and wrong[inside].sum() <= 1
    assert called[inside].sum() >= 16 and not (called & wrong)[inside].any()
    assert called[~inside].sum() <= 1
    assert calls.names[calls.result.is_training].tolist() == ["TEST-21"]

    saved = io.BytesIO()
    first.scheme.sync_node_properties()
    first.scheme.save_to(saved)
    assert b"pickle" not in saved.getvalue() and b"EWS-T1" not in saved.getvalue()
    second = opened(io.BytesIO(saved.getvalue()))
    np.testing.assert_array_equal(second.widgets["Prediction"].calls.result.own, calls.result.own)
    first.close()
    second.close()


def test_no_call_stays_on_show_while_another_file_loads():
    with TUMOURS.open("rb") as file:
        workflow = opened(file)
    with held_run():
        workflow.widgets["New Samples"].open_data("example:khan-training")
        spin(lambda: workflow.widgets["Prediction"].calls is None, seconds=20)
    workflow.finish()
    assert len(workflow.widgets["Prediction"].calls.names) == 63

    nodes = {node.title: node for node in workflow.scheme.nodes}
    proposed = workflow.scheme.propose_links(nodes["Training Samples"], nodes["Prediction"])
    assert proposed[0][1].name == "Gene Mapping"
    workflow.close()


def test_the_comparison_example_runs():
    with COMPARISON.open("rb") as file:
        workflow = opened(file)
    tested = {
        slot.learner.name: slot.results.value
        for slot in workflow.widgets["Test and Score"].learners.values()
    }
    assert len(tested) == 3 and CA(tested["Gaussian kernels"])[0] > 0.9
    assert workflow.widgets["Class Predictors"].predictors().validation.error < 0.1
    workflow.close()


def test_the_example_of_several_studies_holds_each_out_and_calls_a_fourth():
    with STUDIES.open("rb") as file:
        workflow = opened(file)
    assert len(workflow.widgets["Panel Size"].done.found.folds.studies) == 3
    calls = workflow.widgets["Prediction"].calls
    assert np.mean(calls.result.called & (calls.winners == calls.truth)) > 0.7
    workflow.close()


def test_the_bench_example_calls_two_patients_and_withholds_the_failed_one():
    with BENCH.open("rb") as file:
        workflow = opened(file)
    result = workflow.widgets["Patients"].calls.result
    assert result.winner[:2].tolist() == ["Type A", "Type B"]
    assert result.reason.tolist() == ["", "", "its reference genes failed"]
    assert result.predictors[0].validation
    assert (result.cast == [len(p.genes) for p in result.predictors]).all()
    workflow.close()


def test_the_example_of_markers_names_the_cells_without_training():
    with MARKERS.open("rb") as file:
        workflow = opened(file)
    calls = workflow.widgets["Prediction"].calls
    assert np.mean(calls.winners == calls.truth) > 0.7
    assert np.mean(calls.result.called & (calls.winners != calls.truth)) < 0.05
    workflow.close()


def test_orange_lists_the_widgets_their_help_and_the_examples():
    from orangecanvas.application.examples import workflows
    from orangecanvas.help.provider import HtmlIndexProvider

    from orangecontrib.gaussian_kernels.widgets import WIDGET_HELP_PATH

    _, settings, registry = orange()
    widgets = registry.widgets("Gaussian Kernels")
    assert len({widget.icon for widget in widgets}) == 5
    index = Path(WIDGET_HELP_PATH[0][0])
    pages = HtmlIndexProvider(QUrl.fromLocalFile(str(index)))._parse(
        index.read_text(encoding="utf-8")
    )
    for widget in widgets:
        assert "<img" in (index.parent / pages[widget.name.lower()]).read_text(encoding="utf-8")
    assert {TUMOURS.name, COMPARISON.name} <= {Path(w.abspath()).name for w in workflows(settings)}


def test_the_icons_follow_dark_mode():
    from orangecanvas import styles
    from orangecanvas.gui.iconengine import StyledIconEngine
    from orangecanvas.resources import icon_loader

    def colors(widget, palette):
        with StyledIconEngine.setOverridePalette(palette):
            image = icon_loader.from_description(widget).get(widget.icon).pixmap(96).toImage()
        pixels = (image.pixelColor(x, y) for x in range(96) for y in range(96))
        return {pixel.name() for pixel in pixels if pixel.alpha() == 255}

    for widget in orange()[2].widgets("Gaussian Kernels"):
        for palette in (styles.breeze_light(), styles.breeze_dark()):
            assert palette.windowText().color().name() in colors(widget, palette), widget.name


def test_the_wheel_works_outside_the_checkout(tmp_path):
    skipped = shutil.ignore_patterns(".*", "build", "*.egg-info", "*.html", "__pycache__")
    shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)
    subprocess.run(
        [sys.executable, "-m", "uv", "build", "-q", "-o", tmp_path, tmp_path / "source"], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "orangecontrib/__init__.py" not in wheel.namelist()  # it would hide other add-ons
        wheel.extractall(tmp_path / "site")
    installed = tmp_path / "site" / "orangecontrib" / "gaussian_kernels"
    for part in (
        "icons/Prediction.svg",
        "core/genes/catalogue.zip",
        "doc/widgets/prediction.html",
        "doc/images/prediction.png",
    ):
        assert (installed / part).is_file()
    shutil.copy(ROOT / "scripts" / "workflow.py", tmp_path)
    script = "import workflow; workflow.main(); print(workflow.TUMOURS)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PYTHONUTF8": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, encoding="utf-8"
    )
    assert "of 25 samples called" in printed and str(installed) in printed


def test_the_scripting_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "doc" / "scripting.md").read_text(encoding="utf-8"), {}
    for block in page.split("```python")[1:]:
        exec(block.split("```")[0], names)
    assert np.mean(names["result"].winner == names["new"].y) > 0.9


def test_a_pasted_copy_of_gaussian_kernels_does_not_inherit_its_edits():
    with TUMOURS.open("rb") as file:
        workflow = opened(file)
    scheme, keeper = workflow.scheme, workflow.widgets["Class Predictors"]
    nodes = {node.title: node for node in scheme.nodes}
    first, source, sink = (
        nodes[n] for n in ("Gaussian Kernels", "Training Samples", "Class Predictors")
    )
    edit(keeper.grid, 0, "mine")
    scheme.sync_node_properties()
    copy = scheme.new_node(first.description, properties=deepcopy(first.properties))
    scheme.widget_for_node(copy)
    scheme.new_link(source, source.output_channel("Data"), copy, copy.input_channel("Data"))
    scheme.new_link(copy, copy.output_channel("Predictors"), sink, sink.input_channel("Predictors"))
    workflow.finish()
    scheme.remove_link(scheme.find_links(source_node=first, sink_node=sink)[0])
    workflow.finish()
    scheme.sync_node_properties()
    scheme.save_to(saved := io.BytesIO())
    for one in (workflow, opened(io.BytesIO(saved.getvalue()))):
        assert one.widgets["Class Predictors"].predictors()[0].name == "BL"
        one.close()


def test_evaluation_results_split_by_model():
    with BENCH.open("rb") as file:
        workflow = opened(file)
    sizes, batch = workflow.widgets["Panel Size"], workflow.widgets["Calibrate"]
    for results in (sizes.outcome.results, batch.calls.evaluation()):
        (one,) = results.split_by_model()
        assert CA(one) == CA(results) and CA(one)[0] > 0.8
    workflow.close()
