"""Doing work in other processes: one `process`, and `pools` of them, here or on a cluster."""
