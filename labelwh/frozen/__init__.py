"""Models fitted on all patients: training them, and using them on new patients."""
