from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from grader.reference.pruning import best_subtree, cost, pruning_path, subtrees
from grader.reference.trees import Tree, grow, leaves

trees = st.lists(st.integers(0, 2), min_size=4, max_size=12).map(
    lambda ys: grow([(x,) for x in range(len(ys))], ys, max_depth=4)
)


def cheapest(tree: Tree, alpha: Fraction) -> Tree:
    return min(subtrees(tree), key=lambda subtree: (cost(subtree, alpha), len(leaves(subtree))))


@given(trees, st.integers(0, 30))
def test_the_best_subtree_is_the_cheapest_of_all(tree: Tree, hundredths: int) -> None:
    alpha = Fraction(hundredths, 100)
    assert best_subtree(tree, alpha) == cheapest(tree, alpha)


@given(trees)
def test_the_path_switches_exactly_where_the_cheapest_subtree_does(tree: Tree) -> None:
    path = pruning_path(tree)
    ends = [alpha for alpha, _ in path[1:]] + [Fraction(1)]
    for (start, subtree), end in zip(path, ends, strict=True):
        assert cheapest(tree, start) == subtree == cheapest(tree, end - Fraction(1, 10**9))
