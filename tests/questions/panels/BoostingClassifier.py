import numpy as np


class ByRunningSums:
    guard = 0

    def __init__(self, n_stumps, rate):
        self.n_stumps, self.rate = n_stumps, rate

    def fit(self, X, y):
        self.first, self.stumps = self.first_logit(y), []
        for _ in range(self.n_stumps):
            q = self.chance(X)
            j, s = self.split(X, y - q)
            sides = X[:, j] <= s, X[:, j] > s
            self.stumps.append((j, s, *(self.leaf(y[side], q[side]) for side in sides)))
        return self

    def first_logit(self, y):
        return np.log(sum(y == 1)) - np.log(sum(y == 0))

    def threshold(self, low, high):
        return low + (high - low) / 2

    def split(self, X, residuals):
        best, n = -np.inf, len(X)
        for j, column in enumerate(X.T):
            xs, sums = np.sort(column), np.cumsum(residuals[np.argsort(column)])
            for i in np.flatnonzero(np.diff(xs)):
                gain = sums[i] ** 2 / (i + 1) + (sums[-1] - sums[i]) ** 2 / (n - i - 1)
                if gain > best + 1e-9:
                    best, found = gain, (j, self.threshold(xs[i], xs[i + 1]))
        return found

    def leaf(self, y, q):
        return sum(y - q) / (sum(q * (1 - q)) + self.guard)

    def logit(self, Z):
        steps = [np.where(Z[:, j] > s, right, left) for j, s, left, right in self.stumps]
        return self.first + self.rate * sum(steps, np.zeros(len(Z)))

    def chance(self, Z):
        return (1 + np.tanh(self.logit(Z) / 2)) / 2

    def predict_proba(self, Z):
        return [(1 - q, q) for q in self.chance(Z)]

    def predict(self, Z):
        return (self.logit(Z) > 0).astype(int)


class WithGuards(ByRunningSums):
    guard = 1e-12

    def chance(self, Z):
        return np.clip(1 / (1 + np.exp(-np.clip(self.logit(Z), -30, 30))), 1e-15, 1 - 1e-15)

    def predict(self, Z):
        return np.argmax(self.predict_proba(Z), axis=1)


class PredictsBooleans(ByRunningSums):
    def predict(self, Z):
        return self.chance(Z) > 0.5


class StartsFromTheShare(ByRunningSums):
    def first_logit(self, y):
        return y.mean()


class ValueForMidpoint(ByRunningSums):
    def threshold(self, low, high):
        return low


class FirstFeatureOnly(ByRunningSums):
    def split(self, X, residuals):
        return super().split(X[:, :1], residuals)


class SplitsBySign(ByRunningSums):
    def split(self, X, residuals):
        return super().split(X, np.sign(residuals))


class Regularised(ByRunningSums):
    guard = 1


class ShrinksTheStart(ByRunningSums):
    def first_logit(self, y):
        return self.rate * super().first_logit(y)


class LogitAgainstHalf(ByRunningSums):
    def predict(self, Z):
        return (self.logit(Z) > 0.5).astype(int)


class TieToClassOne(ByRunningSums):
    def predict(self, Z):
        return (self.logit(Z) >= 0).astype(int)


RIGHT = [ByRunningSums, WithGuards, PredictsBooleans]
WRONG = [
    StartsFromTheShare,
    ValueForMidpoint,
    FirstFeatureOnly,
    SplitsBySign,
    Regularised,
    ShrinksTheStart,
    LogitAgainstHalf,
    TieToClassOne,
]
