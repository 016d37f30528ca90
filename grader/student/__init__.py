"""Code that is embedded in students' notebooks. Standard library only."""
