"""Cross-validation: folds, feature encoding, planning, running tasks and saving runs."""
