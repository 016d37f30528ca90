"""The course on disk: its settings, issued variants, cases, attempts and results."""
