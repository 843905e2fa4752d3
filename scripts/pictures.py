"""Draw the manual's pictures: python -m scripts.pictures [FOLDER] [dark]"""

import sys
from pathlib import Path
from typing import Any

from .workflow import BENCH, COMPARISON, MARKERS, TUMOURS, Workflow, orange, spin


def save(widget: Any, path: Path) -> None:
    widget.resize(widget.sizeHint())
    widget.show()
    for _ in range(5):
        spin(lambda: True)
    widget.grab().save(str(path))
    widget.hide()


def save_canvas(workflow: Workflow, path: Path) -> None:
    from orangecanvas.document.schemeedit import SchemeEditWidget

    editor = SchemeEditWidget()
    editor.setRegistry(orange()[2])
    editor.setScheme(workflow.scheme)
    editor.resize(880, 540)
    editor.show()
    spin(lambda: True)
    editor.view().viewport().grab().save(str(path))


def draw_bench(folder: Path) -> None:
    from orangecontrib.gaussian_kernels.widgets.figures import paper
    from orangecontrib.gaussian_kernels.widgets.figures.page import patient_page

    with BENCH.open("rb") as file:
        bench = Workflow(file)
    predictors, calls = bench.widgets["Class Predictors"], bench.widgets["Patients"].calls
    spin(lambda: predictors.lister.task is None)
    predictors.tabs.setCurrentIndex(1)
    save(predictors, folder / "panel.png")
    save(bench.widgets["Calibrate"], folder / "calibrate.png")
    paper.save(lambda: patient_page(calls, 0), folder / "page.png", dots_per_inch=90)
    save_canvas(bench, folder / "bench-workflow.png")
    bench.close()


def main(folder: str = "doc/images", theme: str = "light") -> None:
    from orangecanvas import styles

    application = orange()[0]
    application.setStyle("fusion")
    application.setPalette(styles.breeze_dark() if theme == "dark" else styles.breeze_light())
    with TUMOURS.open("rb") as first, COMPARISON.open("rb") as second:
        tumours, comparison = Workflow(first), Workflow(second)
    widgets = tumours.widgets | {"Panel Size": comparison.widgets["Panel Size"]}
    widgets["Expression Data"] = widgets["Training Samples"]
    kernels = widgets["Gaussian Kernels"]
    spin(lambda: kernels.chance is not None)
    kernels.class_choice.choose("EWS")
    widgets["Prediction"].grid.selectRow(3)
    widgets["Class Predictors"].details.values.selectRow(2)
    for name in (
        "Expression Data",
        "Gaussian Kernels",
        "Class Predictors",
        "Prediction",
        "Panel Size",
    ):
        save(widgets[name], Path(folder, f"{name.lower().replace(' ', '-')}.png"))
    prediction = widgets["Prediction"]
    prediction.panels.votes_button.click()
    save(prediction, Path(folder, "prediction-votes.png"))
    for name, tab in (("validation", prediction.validation), ("genes", prediction.genes)):
        prediction.tabs.setCurrentWidget(tab)
        save(prediction, Path(folder, f"prediction-{name}.png"))
    save_canvas(tumours, Path(folder, "workflow.png"))
    tumours.close()
    comparison.close()
    draw_bench(Path(folder))
    with MARKERS.open("rb") as file:
        markers = Workflow(file)
    save(markers.widgets["Prediction"], Path(folder, "markers-prediction.png"))
    markers.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
