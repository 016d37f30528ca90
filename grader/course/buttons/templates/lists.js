// Added to Formgrader's lists. Each page defines one of these views, and draws it after loading.
[
  window.SubmissionUI,
  window.SubmittedNotebookUI,
  window.StudentSubmissionUI,
  window.StudentSubmittedNotebookUI,
].filter(Boolean).forEach((view) => {
  const render = view.prototype.render;
  view.prototype.render = function () {
    render.call(this);
    const why = this.model.get("no_mark");
    if (!why) return;
    this.$(".score, .code-score, .written-score, .task-score, .needs-manual-grade, .tests-failed")
      .empty()
      .attr("data-order", -1)
      .filter("[data-search]")
      .attr("data-search", "");
    const colour = why.status === "needs autograding" ? "label-warning" : "label-danger";
    const label = $("<span>").addClass(`label ${colour}`).text(why.status);
    // That list is for marking anonymously, and a reason or remedy may name the student.
    if (view !== window.SubmittedNotebookUI) {
      label.attr("title", [...why.reasons, why.remedy].join("\n"));
    }
    const cell = this.$(".status, .score").first();
    cell.empty().attr("data-order", -1).append(label);
    if (cell.is(".status")) {
      const reason = $("<div>").addClass("small text-muted").text(why.reasons[0] ?? "");
      cell.append(reason.css({ "max-width": "28em", margin: "4px auto 0" }));
    }
  };
});

$("<style>").text(".modal pre { white-space: pre-wrap; word-break: normal }").appendTo("head");

// Formgrader would show "Saving..." for ever.
$(document).ajaxError((event, response) => {
  const conflict = response.responseJSON?.conflict;
  if (!conflict) return;
  $(".modal .conflict").remove();
  $(".modal .modal-body").append($("<div>").addClass("alert alert-danger conflict").text(conflict));
  $(".modal button.save").text("Save");
});
