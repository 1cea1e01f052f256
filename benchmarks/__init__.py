"""Timings and accuracy figures, each as ratios from one run. `make bench` runs them all."""
