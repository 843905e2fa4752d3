"""From scored genes to predictors that know how far they can be trusted."""
