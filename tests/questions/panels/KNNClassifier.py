import math
from collections import Counter
from typing import ClassVar

import numpy as np
from sklearn.neighbors import KNeighborsClassifier


class InLists:
    def __init__(self, k):
        self.k = k

    def fit(self, X, y):
        self.rows = list(zip(X.tolist(), y.tolist(), strict=True))
        self.classes_ = sorted(set(y.tolist()))
        return self

    def votes(self, z):
        nearest = sorted(self.rows, key=lambda row: math.dist(row[0], z))[: self.k]
        return Counter(label for _, label in nearest)

    def predict_proba(self, Z):
        return [[votes[c] / self.k for c in self.classes_] for votes in map(self.votes, Z)]

    def predict(self, Z):
        return [max(self.classes_, key=self.votes(z).__getitem__) for z in Z]


class ByProducts:
    def __init__(self, k=5):
        self.k = k

    def fit(self, X, y):
        self.X = X
        self.classes_, self.codes = np.unique(y, return_inverse=True)
        return self

    def distances(self, Z):
        return np.sqrt((Z**2).sum(1)[:, None] + (self.X**2).sum(1) - 2 * Z @ self.X.T)

    def predict_proba(self, Z):
        nearest = np.argpartition(self.distances(Z), self.k - 1)[:, : self.k]
        return np.eye(len(self.classes_))[self.codes[nearest]].mean(axis=1)

    def predict(self, Z):
        return self.classes_[self.predict_proba(Z).argmax(axis=1)]


class TieToNearest(InLists):
    def predict(self, Z):
        return [self.votes(z).most_common(1)[0][0] for z in Z]


class ClassesSortedAsText(InLists):
    def fit(self, X, y):
        super().fit(X, y).classes_.sort(key=str)
        return self


class OnlyClassesWithVotes(InLists):
    def predict_proba(self, Z):
        return [[n / self.k for _, n in sorted(self.votes(z).items())] for z in Z]


class RemembersEarlierFits(InLists):
    def fit(self, X, y):
        earlier = getattr(self, "rows", [])
        super().fit(X, y).rows[:0] = earlier
        return self


class SharesItsRows(InLists):
    shared: ClassVar = []

    def fit(self, X, y):
        self.shared[:] = super().fit(X, y).rows
        self.rows = self.shared
        return self


class ForgetsToReturnSelf(InLists):
    def fit(self, X, y):
        super().fit(X, y)


class SkipsEqualPoints(ByProducts):
    def distances(self, Z):
        distances = super().distances(Z)
        return np.where(distances == 0, np.inf, distances)


class TruncatesPoints(ByProducts):
    def distances(self, Z):
        return super().distances(Z.astype(int))


RIGHT = [InLists, ByProducts]
FORBIDDEN = [KNeighborsClassifier]
WRONG = [
    TieToNearest,
    ClassesSortedAsText,
    OnlyClassesWithVotes,
    RemembersEarlierFits,
    SharesItsRows,
    ForgetsToReturnSelf,
    SkipsEqualPoints,
    TruncatesPoints,
]
