// Formgrader offers Resolve only beside a typed score, but extra credit alone can wait too.
// A cell with no automatic score needs a typed one, which Resolve would not give it.
{
  const render = GradeUI.prototype.render;
  GradeUI.prototype.render = function () {
    render.call(this);
    if (this.model.get("needs_manual_grade") && this.model.get("auto_score") !== null) {
      this.$mark_graded.show();
    }
  };
}
