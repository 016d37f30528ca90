"""From the values that student code returns to verdicts."""
