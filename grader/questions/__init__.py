"""The bank: one file a question, and the cases selected for each task."""
