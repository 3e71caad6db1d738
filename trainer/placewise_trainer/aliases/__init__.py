"""The generate-verify-calibrate alias pipeline."""
