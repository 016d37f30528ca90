"""The course folder: settings, gradebook, nbgrader plug-ins and LMS files."""
