"""A plot, which staff mark by a rubric."""

from grader.authoring import Exercise

ex = Exercise(
    "Plot the loss curves",
    """
    A boosting classifier was trained on synthetic data. After `trees[i]` trees, its mean
    cross-entropy in nats was `train_loss[i]` on the training rows, and `valid_loss[i]` on rows that
    were held out.
    """,
)
ex.setup(
    """
    trees = [1, 10, 20, 40, 60, 80, 100, 150, 200]
    train_loss = [0.638, 0.378, 0.254, 0.162, 0.127, 0.104, 0.089, 0.064, 0.046]
    valid_loss = [0.651, 0.449, 0.346, 0.276, 0.263, 0.264, 0.267, 0.279, 0.292]
    """
)


def plot_losses(trees: list[int], train_loss: list[float], valid_loss: list[float]) -> None:
    import matplotlib.pyplot as plt

    best = trees[valid_loss.index(min(valid_loss))]
    plt.plot(trees, train_loss, marker="o", label="Training")
    plt.plot(trees, valid_loss, marker="s", label="Validation")
    plt.axvline(best, color="grey", linestyle="--", label=f"Keep {best} trees")
    plt.xlabel("Trees")
    plt.ylabel("Mean cross-entropy (nats)")
    plt.legend()


ex.code(
    """
    Draw both losses against the number of trees, in one plot. Label the axes and the curves, and
    mark the number of trees that you would keep.
    """,
    points=3,
    rubric="""
    - 1: both curves are in one plot, against `trees` and not against their positions in the list.
    - 1: both axes are labelled, and a legend or labels tell the curves apart.
    - 1: the mark is at the lowest validation loss, 60 trees. Accept 40 or 80 if a reason is given.
    """,
    model=plot_losses,
)

ex.worked(
    """
    The training loss falls with every tree, so it cannot say when to stop. The validation loss is
    lowest at 60 trees. Later trees mostly fit the noise of the training rows.
    """
)
