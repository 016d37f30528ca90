"""The question bank, one file a question."""
