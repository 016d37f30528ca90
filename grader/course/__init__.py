"""What staff do, one module a verb, and the plug-ins by which nbgrader does the same."""
