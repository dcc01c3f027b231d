"""Extremely randomised trees, grown by scikit-learn and smoothed by hierarchical shrinkage (Agarwal et al. 2022)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import class_shares, indicators
from heldout.models.base import auto_or_count
from heldout.models.ensemble import FoldEnsemble, Part

_SHRINKAGES = (0, 4, 16, 64)  # in rows
_FOLD_TREES = 150  # in all folds together
_TREE_ROWS = 6000
_TREE_CELLS = 200_000  # a tree's leaves times the classes
_STEPS_BETWEEN_CHECKS = 4
_WALKERS = 16_000  # rows times trees


@stored_as("forest_trees")
@dataclass
class Trees:
    """All trees' nodes in plain arrays, which open from an export without trusting any code."""

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # (nodes, 2); a leaf is its own children
    shares: np.ndarray  # (nodes, classes)
    floor: np.ndarray  # (classes,): added to the mean shares, so that no class is ever ruled out

    def scores(self, X: np.ndarray) -> np.ndarray:
        total = np.zeros((len(X), len(self.floor)))
        for leaves in self.leaves(X):
            total += self.shares.take(leaves, axis=0)
        return np.log(total / len(self.roots) + self.floor)

    def leaves(self, X: np.ndarray) -> np.ndarray:
        """(trees, rows): the node where each row ends up. Few trees are walked at a time, to stay in the cache."""
        groups = np.array_split(self.roots, min(len(self.roots), 1 + len(self.roots) * len(X) // _WALKERS))
        cells = X.ravel()
        return np.vstack([self._walk(roots, cells, X.shape) for roots in groups])

    def _walk(self, roots: np.ndarray, cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """All rows go down these trees in step."""
        children, found = self.children.ravel(), np.repeat(roots, shape[0])
        walking, node = np.arange(len(found)), found.copy()
        row_starts = np.tile(np.arange(shape[0]) * shape[1], len(roots))
        while len(walking):
            for _ in range(_STEPS_BETWEEN_CHECKS):
                places = self.columns.take(node)
                places += row_starts
                goes_right = cells.take(places) > self.thresholds.take(node)
                node += node
                node += goes_right
                node = children.take(node)
            found[walking] = node
            going_on = (children.take(2 * node) != node).nonzero()[0]
            walking, node, row_starts = walking.take(going_on), node.take(going_on), row_starts.take(going_on)
        return found.reshape(len(roots), shape[0])


@stored_as("forest")
class ForestModel(FoldEnsemble):
    """`trees` trees on all rows. Smaller forests on the inner folds decide how much they are smoothed."""

    name = "forest"
    title = "a forest of extremely randomised trees, smoothed and calibrated on inner folds"
    settings: ClassVar = {"trees": auto_or_count(2000)}
    libraries = ("sklearn.tree",)
    refits = True

    def __init__(self, trees: Any = "auto"):
        self.trees = trees

    def train(self, parts: list[Part], n_classes: int, rng: np.random.Generator) -> list[Trees]:
        *folds, everything = parts
        grown = [_grow(part, n_classes, min(30, _FOLD_TREES // len(folds)), rng) for part in folds]
        errors = np.zeros(len(_SHRINKAGES))
        for part, (trees, sizes) in zip(folds, grown, strict=True):
            leaves, truth = trees.leaves(part.held_X), indicators(part.held_y, n_classes)
            for i, shrinkage in enumerate(_SHRINKAGES):
                errors[i] += _squared_error(_shrunk(trees, sizes, shrinkage), leaves, truth)
        count = (150 if len(everything.y) <= _TREE_ROWS else 100) if self.trees == "auto" else self.trees
        grown.append(_grow(everything, n_classes, count, rng))
        for trees, sizes in grown:
            trees.shares = _shrunk(trees, sizes, _SHRINKAGES[errors.argmin()])
        return [trees for trees, _ in grown]


def _grow(part: Part, n_classes: int, count: int, rng: np.random.Generator) -> tuple[Trees, np.ndarray]:
    """The trees, and how many training rows each node holds."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier

    rows = min(len(part.y), _TREE_ROWS)
    leaf = max(-(-rows * n_classes // _TREE_CELLS), 1 if rows == len(part.y) else 3)
    state = np.random.RandomState(rng.integers(2**31))
    tried = max(round(part.X.shape[1] ** 0.5), min(2, part.X.shape[1]))
    grower = ExtraTreeClassifier(min_samples_leaf=leaf, max_features=tried, random_state=state)
    roots, arrays = [0], []
    for _ in range(count):
        sample = slice(None) if rows == len(part.y) else rng.integers(len(part.y), size=rows)
        with config_context(skip_parameter_validation=True):
            tree = grower.fit(part.X[sample], part.y[sample], check_input=False).tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        children = np.where(children < 0, np.arange(tree.node_count)[:, None], children) + roots[-1]
        shares = np.zeros((tree.node_count, n_classes), dtype=np.float32)
        shares[:, grower.classes_] = tree.value[:, 0]
        arrays.append((tree.feature.clip(0), tree.threshold.astype(np.float32), children, shares, tree.n_node_samples))
        roots.append(roots[-1] + tree.node_count)
    columns, thresholds, children, shares, sizes = map(np.concatenate, zip(*arrays, strict=True))
    floor = class_shares(part.y, n_classes) / 100
    return Trees(np.array(roots[:-1]), columns, thresholds, children, shares, floor), sizes


def _shrunk(trees: Trees, sizes: np.ndarray, shrinkage: float) -> np.ndarray:
    """Each node's shares, with every step down from the root damped the more, the fewer rows it rests on."""
    if not shrinkage:
        return trees.shares
    shrunk, parents = trees.shares.copy(), trees.roots
    while len(parents := parents[trees.children[parents, 0] != parents]):
        trust = (sizes[parents] / (sizes[parents] + shrinkage)).astype(np.float32)[:, None]
        base = shrunk.take(parents, axis=0) - trust * trees.shares.take(parents, axis=0)
        for children in trees.children[parents].T:
            shrunk[children] = base + trust * trees.shares.take(children, axis=0)
        parents = trees.children[parents].ravel()
    return shrunk.clip(0)


def _squared_error(shares: np.ndarray, leaves: np.ndarray, truth: np.ndarray) -> float:
    """The error that very many such trees would have: that of these few, less the variance of their mean."""
    total, squares = np.zeros((2, *truth.shape), dtype=np.float32)
    for own in leaves:
        votes = shares.take(own, axis=0)
        total += votes
        squares += votes**2
    mean = total / len(leaves)
    return float(((mean - truth) ** 2 - (squares / len(leaves) - mean**2) / (len(leaves) - 1)).sum())
