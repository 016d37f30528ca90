"""Benchmarks beside stock nbgrader and Otter-Grader. See docs/performance.md."""
