"""Files that a learning management system gives and takes: rosters, downloads, grade sheets."""
