"""A file that is too large to load."""

from unittest.mock import patch

import anndata
import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels.files import limits
from orangecontrib.gaussian_kernels.widgets.owexpressiondata import OWExpressionData
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

from ..core.test_stored import COUNTS, GENES, Y
from . import helpers


class TestAtlas(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.enterContext(patch.object(limits, "MAX_BYTES", 500_000))
        obs = pd.DataFrame({"class": pd.Categorical(Y)}, [f"c{n}" for n in range(len(Y))])
        self.path = self.folder / "atlas.h5ad"
        anndata.AnnData(sp.csr_matrix(COUNTS), obs, pd.DataFrame(index=GENES)).write_h5ad(self.path)
        self.widget = self.create_widget(OWExpressionData)
        self.widget.open_data(str(self.path))
        self.settle()
        self.widget.files.cells.setValue(40)

    def test_a_seeded_sample_of_each_class_is_sent_and_said(self):
        data = self.out("data")
        self.assertEqual(np.bincount(data.Y.astype(int)).tolist(), [40] * 3)
        self.assertIn("120 of its 1,300 cells", self.said("Warning"))
        rows = [int(name[1:]) for name in data.get_column("Sample")]
        assert_array_equal(data.X.toarray() > 0, COUNTS[rows] > 0)
        assert_array_equal(self.out("data", self.reopened()).metas, data.metas)

    def test_prediction_calls_every_cell_as_it_would_in_memory(self):
        predictors, widget = (
            helpers.trained(data := self.out("data")),
            self.create_widget(OWPrediction),
        )
        self.give("predictors", predictors, widget=widget)
        self.give("data", data, widget=widget)
        self.assertEqual(widget.whole_box.text(), "Call all 1,300 cells")
        widget.whole_box.click()
        calls, wanted = self.out("data", widget), predictors.predict(sp.csr_array(COUNTS), GENES)
        self.assertEqual((calls.X.shape, calls[-1, "Sample"]), ((1_300, 0), "c1299"))
        assert_allclose(calls.get_column("Probability"), wanted.confidence, atol=1e-6)
        helpers.click_rows(widget.grid, 1_299)
        self.assertIn("c1299", widget.panels.verdict.text())
        self.path.touch()
        widget.refresh()
        self.assertIsNone(self.out("data", widget))
        self.assertIn("has changed", self.said("Error", widget))
