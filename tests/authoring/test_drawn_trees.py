from itertools import count

from grader.authoring import Draw
from grader.reference import nested, trees


def drawn(**options):
    """Rows, and a tree whose leaves are numbered."""
    for index in range(100):
        draw = Draw("trees", index)
        rows = draw.table(draw.size(2, 80))
        yield rows, nested.from_nested(draw.tree(rows, count().__next__, **options))


def lies_on_a_threshold(row, tree):
    return trees.route(tree, row) != trees.route(tree, row, goes_left=lambda x, s: x < s)


def test_rows_reach_every_leaf_even_of_the_deepest_trees():
    depths = []
    for rows, tree in drawn():
        paths = {trees.route(tree, row) for row in rows}
        assert paths == set(trees.leaves(tree))
        depths.append(max(map(len, paths)))
    assert max(depths) == 30
    assert sum(depth > 20 for depth in depths) >= 3


def test_rows_lie_on_thresholds_only_with_ties():
    for ties in (True, False):
        found = any(lies_on_a_threshold(x, tree) for rows, tree in drawn(ties=ties) for x in rows)
        assert found == ties
