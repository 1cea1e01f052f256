"""Synthetic patients for the demo. Their likeness to the papers is built in, not a finding."""
