"""The error of a system that lacks something which the sandbox needs."""


class Unconfinable(Exception):
    """Its message names what is missing and how to get it, in whole sentences."""
