"""From a student's folder or zip to recovered cells."""
