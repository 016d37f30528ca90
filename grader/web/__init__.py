"""The pages of `grader serve`. They hold no rule."""
