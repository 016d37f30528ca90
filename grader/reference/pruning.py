"""Cost-complexity pruning: cost is risk plus alpha for each leaf."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from grader.reference.exact import Number
from grader.reference.impurity import Impurity, gini, weighted
from grader.reference.trees import Leaf, Node, Tree, leaves, nodes


def risk(tree: Tree, impurity: Impurity[Any] = gini) -> Fraction:
    """The leaves' impurity, weighted by their row counts."""
    return weighted(impurity, *(leaf.targets for leaf in leaves(tree).values()))


def cost(tree: Tree, alpha: Number, impurity: Impurity[Any] = gini) -> Fraction:
    """The risk plus alpha for each leaf."""
    return risk(tree, impurity) + Fraction(alpha) * len(leaves(tree))


def subtrees(tree: Tree) -> list[Tree]:
    """Every way to prune the tree, the whole tree first and the bare root last."""
    if isinstance(tree, Leaf):
        return [tree]
    lefts, rights = subtrees(tree.left), subtrees(tree.right)
    return [*(replace(tree, left=a, right=b) for a in lefts for b in rights), tree.leaf]


def best_subtree(tree: Tree, alpha: Number, impurity: Impurity[Any] = gini) -> Tree:
    """The subtree of least cost, and the smaller one on a tie."""

    def prune(branch: Tree) -> Tree:
        if isinstance(branch, Leaf):
            return branch
        kept = replace(branch, left=prune(branch.left), right=prune(branch.right))
        return kept if link_strength(kept, len(tree.targets), impurity) > alpha else branch.leaf

    return prune(tree)


def link_strength(node: Node, rows: int, impurity: Impurity[Any] = gini) -> Fraction:
    """The risk that a branch saves for each extra leaf, in a tree grown on `rows` rows."""
    saved = Fraction(len(node.targets), rows) * (impurity(node.targets) - risk(node, impurity))
    return saved / (len(leaves(node)) - 1)


def pruning_path(tree: Tree, impurity: Impurity[Any] = gini) -> list[tuple[Fraction, Tree]]:
    """Cut weakest links down to the root: each subtree, with the alpha from which it is best."""
    tree = best_subtree(tree, 0, impurity)
    path = [(Fraction(0), tree)]
    while isinstance(tree, Node):
        alpha = min(link_strength(node, len(tree.targets), impurity) for node in nodes(tree))
        tree = best_subtree(tree, alpha, impurity)
        path.append((alpha, tree))
    return path
