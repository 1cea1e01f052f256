"""Incidence models: each patient's competing risks, from each landmark onward.

A family is a module with `REVISION`, `variants`, `fit` and `predict`; importing it loads no torch
or scipy.
"""
