"""Build and judge prognostic models when treatment decisions hide the outcome."""
