"""The Validation tab, which Prediction and Panel Size share."""
