c = get_config()

c.CourseDirectory.course_id = "course"
c.CourseDirectory.solution_directory = "solutions"

# These make nbgrader's own commands use grader's stubs, judge, variants and feedback pages.
# They are strings, not imports: nbgrader would drop this whole file if an import failed.
c.GenerateAssignment.preprocessors = [
    "nbgrader.preprocessors.IncludeHeaderFooter",
    "nbgrader.preprocessors.InstantiateTests",
    "nbgrader.preprocessors.LockCells",
    "nbgrader.preprocessors.ClearSolutions",
    "grader.course.plugins.Stubs",
    "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.CheckCellMetadata",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.SaveCells",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.CheckCellMetadata",
]
c.Autograde.sanitize_preprocessors = []
c.Autograde.autograde_preprocessors = ["grader.course.plugins.Judge"]
c.Autograde.exporter_class = "grader.course.plugins.Autograded"
c.ExportApp.plugin_class = "grader.course.buttons.export.Export"
c.GenerateFeedback.exporter_class = "grader.course.plugins.Feedback"
c.HTMLExporter.preprocessors = ["grader.course.formgrader.EscapeNames"]
c.ExchangeFactory.release_assignment = "grader.course.exchange.Release"
c.ExchangeFactory.fetch_assignment = "grader.course.exchange.Fetch"
c.ExchangeFactory.collect = "grader.course.collect.Collect"
c.ExchangeFactory.release_feedback = "grader.course.release_feedback.ReleaseFeedback"
