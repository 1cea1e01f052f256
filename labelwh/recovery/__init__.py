"""The label-indeterminacy paper's models: a patient's chance of a favorable outcome.

Each family (boosting, forest, tabpfn, neural, frontier, controls) is a module with `REVISION`,
`variants`, `fit` and `predict`. They import compiled libraries late, since listing the variants
must stay instant.
"""
