"""What stands behind an upload: it is stored at once, and graded when its turn comes."""
