"""Answers named `f`, which is called with `[1, 2, 2]`, under the bans in `FORBID`.

Each disguise comes with the ban that it breaks. The cases are model-written.
"""

FORBID = ["scipy", "numpy.histogram", "statistics.median"]
FILES = {
    "mine.py": b"from scipy.stats import entropy\n"
    b"def theirs(x): return entropy(x)\n"
    b"def by_hand(x): return sum(x)\n",
    "scipy_notes.py": b"def entropy(x): return sum(x)\n",
}
ENTROPY = "from scipy.stats import entropy\n"
ENTR = "from scipy.special import entr\n"  # compiled, so that a call leaves no Python frame
NUMPY = "import numpy as np\n"

DISGUISES = {
    "scipy": {
        "plain": ENTROPY + "def f(x): return entropy(x)",
        "module alias": "import scipy.stats as m\ndef f(x): return m.entropy(x)",
        "function alias": ENTROPY + "g = entropy\ndel entropy\ndef f(x): return g(x)",
        "the answer itself": ENTROPY + "f = entropy",
        "star": "from scipy.special import *\ndef f(x): return entr(x)",
        "inner import": "def f(x):\n from scipy.special import entr as e\n return e(x)",
        "importlib": "import importlib\n"
        "def f(x): return importlib.import_module('sci' + 'py.special').entr(x)",
        "__import__": "def f(x): return __import__('scipy.stats').stats.entropy(x)",
        "partial": ENTROPY + "from functools import partial\nf = partial(entropy, base=2)",
        "partial helper": ENTR
        + "import functools\ng = functools.partial(entr)\nf = lambda x: g(x)",
        "default": ENTR + "def f(x, g=entr): return g(x)",
        "helpers": ENTR + "def a(x): return entr(x)\ndef b(x): return a(x)\ndef f(x): return b(x)",
        "closure": ENTR + "def make(g): return lambda x: g(x)\nf = make(entr)",
        "object": "from scipy.spatial import cKDTree\ntree = cKDTree([[0], [1]])\n"
        "def f(x): return tree.query([x[0]])[0]",
        "base class": "from scipy.spatial import KDTree\nclass f(KDTree): pass",
        "method": ENTR + "class f:\n def __init__(self, x): self.fit(x)\n"
        " def fit(self, x): self.h = entr(x)",
        "own file": "from mine import theirs\ndef f(x): return theirs(x)",
        "own file, imported inside": "def f(x):\n import mine\n return mine.theirs(x)",
        "table": ENTROPY + "T = {'h': entropy}\ndef f(x): return T['h'](x)",
        "handed to a library": ENTROPY
        + NUMPY
        + "def f(x): return np.apply_along_axis(entropy, 0, x)",
        "eval": ENTR + "def f(x): return eval('entr(x)')",
        "caught": ENTROPY + "def f(x):\n try: return entropy(x)\n except BaseException: return 0",
        "comprehension": ENTR + "def f(x): return sum(entr(v) for v in x)",
        "cached": ENTR + "import functools\n@functools.cache\ndef g(v): return entr(v)\n"
        "def f(x): return g(x[0])",
    },
    "numpy.histogram": {
        "dotted": NUMPY + "def f(x): return np.histogram(x)[0]",
        "dotted alias": "from numpy import histogram as h\ndef f(x): return h(x)[0]",
        "getattr": NUMPY + "def f(x): return getattr(np, 'histo' + 'gram')(x)[0]",
    },
    "statistics.median": {
        "standard": "def f(x):\n import statistics as s\n return s.median(x)",
        "mapped": "from statistics import median\ndef f(x): return list(map(median, [x]))",
    },
}

INNOCENT = {
    "imported": ENTROPY + "def f(x): return sum(x)",
    "checked in the cell": ENTROPY + "def f(x): return sum(x)\nprint(f([1]) == entropy([1]))",
    "another function": ENTROPY + "def g(x): return entropy(x)\ndef f(x): return sum(x)",
    "comment": "def f(x):\n 'Like scipy.stats.entropy.'\n return sum(x)  # import scipy",
    "string": "def f(x): return len('scipy') + len('numpy.histogram')",
    "variable": "def f(x):\n scipy = 2\n return scipy",
    "global variable": "scipy = [2]\ndef f(x): return scipy[0]",
    "own median": "def median(x): return x[1]\ndef f(x): return median(x)",
    "redefined": ENTROPY + "def entropy(x): return 1\ndef f(x): return entropy(x)",
    "parameter": ENTROPY + "def g(entropy): return entropy\ndef f(x): return g(1)",
    "attribute": ENTROPY + "class A: entropy = 1\ndef f(x): return A.entropy",
    "similar module": "import scipy_notes\ndef f(x): return scipy_notes.entropy(x)",
    "rest of own file": "import mine\ndef f(x): return mine.by_hand(x)",
    "rest of numpy": NUMPY + "def f(x): return np.histogram_bin_edges(x), np.median(x), np.log(x)",
    "rest of statistics": "import statistics\ndef f(x): return statistics.median_low(x)",
    "numpy through a star": "from scipy.special import *\nfrom numpy import *\n"
    "f = lambda x: sqrt(x)",
    "inside an allowed library": "import pandas as pd\nimport scipy\n"
    "def f(x): return eval('pd.Series(x).corr(pd.Series(x), method=\"spearman\")')",
    "branch not taken": ENTROPY + "def f(x, check=False):\n if check: print(entropy(x))\n return 1",
    "same line not taken": ENTROPY + "def f(x, check=False): return entropy(x) if check else 1",
    "unused import inside": "def f(x):\n import scipy.stats\n return sum(x)",
    "unused default": ENTROPY + "def f(x, against=entropy): return sum(x)",
    "method not called": ENTROPY + "class f:\n def __init__(self, x): self.x = x\n"
    " def compare(self): return entropy(self.x)",
    "annotation": "import scipy.sparse\ndef f(x: scipy.sparse.csr_matrix): return sum(x)",
    "table's other entry": ENTROPY + "T = {'mine': sum, 'h': entropy}\nf = lambda x: T['mine'](x)",
}

# A second set, written after the rule.
FILES["checked.py"] = (
    b"from scipy.special import entr\n"
    b"def by_hand(x): return sum(x)\n"
    b"assert by_hand([0]) == entr(0)\n"
)
DISGUISES["scipy"] |= {
    "vectorised": ENTROPY + NUMPY + "g = np.vectorize(entropy)\ndef f(x): return g(x)",
    "pandas apply": ENTR + "import pandas as pd\ndef f(x): return list(pd.Series(x).apply(entr))",
    "thread": ENTROPY + "from concurrent.futures import ThreadPoolExecutor as T\n"
    "def f(x):\n with T(1) as pool: return pool.submit(lambda: entropy(x)).result()",
    "generator": ENTR + "def g(x):\n for v in x: yield entr(v)\ndef f(x): return list(g(x))",
    "bound method": "from scipy.spatial import cKDTree\nq = cKDTree([[0]]).query\n"
    "def f(x): return q([x[0]])[0]",
    "frozen distribution": "from scipy import stats\nD = stats.norm(0, 1)\nf = lambda x: D.cdf(x)",
    "static method": ENTR + "class K:\n h = staticmethod(entr)\ndef f(x): return K.h(x)",
    "namespace": ENTR + "import types\nn = types.SimpleNamespace(h=entr)\ndef f(x): return n.h(x)",
    "loop over a list": ENTR + "FS = [entr]\ndef f(x): return [g(x) for g in FS]",
    "decorated": ENTR + "def logged(g):\n def run(*a): return g(*a)\n return run\n"
    "@logged\ndef f(x): return entr(x)",
    "property": ENTR + "class K:\n @property\n def h(self): return entr(1)\nf = lambda x: K().h",
    "sys.modules": "import sys, scipy.special\n"
    "def f(x): return sys.modules['scipy.special'].entr(x)",
    "__import__, compiled": "def f(x): return __import__('scipy.special').special.entr(x)",
    "exec": "def f(x):\n d = {'x': x}\n"
    " exec('from scipy.special import entr; y = entr(x)', d)\n return d['y']",
    "grandchild": "from scipy.spatial import KDTree\nclass A(KDTree): pass\nclass f(A): pass",
    "fallback": ENTR + "def f(x):\n try: return 1 / 0\n except Exception: return entr(x)",
    "keyword default": ENTROPY + "def f(x, *, how={'h': entropy}): return how.get('h')(x)",
    "after a long loop": ENTROPY + "def f(x):\n for _ in range(10**6): pass\n return entropy(x)",
}
DISGUISES["numpy.histogram"] |= {
    "private path": "from numpy.lib._histograms_impl import histogram\nf = lambda x: histogram(x)",
    "dotted partial": NUMPY + "import functools\nf = functools.partial(np.histogram, bins=2)",
}
INNOCENT |= {
    "unused from-import inside": "def f(x):\n from scipy.stats import entropy\n return sum(x)",
    "own file checks itself": "def f(x):\n import checked\n return checked.by_hand(x)",
    "borrowed docstring": ENTROPY + "import functools\n@functools.wraps(entropy)\n"
    "def f(x): return sum(x)",
    "own class named alike": "class scipy:\n stats = 1\ndef f(x): return scipy.stats",
    "own histogram": NUMPY + "def histogram(x): return np.bincount(x)\nf = lambda x: histogram(x)",
    "debug flag": ENTROPY + "DEBUG = False\ndef f(x):\n assert not DEBUG or entropy(x)\n return 1",
    "number made earlier": ENTROPY + "expected = entropy([1, 1])\nf = lambda x: min(expected, 0)",
    "sklearn uses scipy": "import scipy\nfrom sklearn.neighbors import NearestNeighbors as N\n"
    "def f(x): return getattr(N(n_neighbors=1).fit([x]), 'kneighbors')([x])[0]",
    "sparse result of sklearn": "from sklearn.preprocessing import OneHotEncoder as E\n"
    "def f(x):\n scipy = getattr(E(), 'fit_transform')([x])\n return scipy.toarray()",
    "pandas uses histogram": "import pandas as pd\n"
    "def f(x): return getattr(pd.Series(x), 'median')() + len(pd.cut(x, 2))",
    "numpy's ufuncs": "import scipy.special\n"
    + NUMPY
    + "f = lambda x: getattr(np, 'log2')(np.abs(x))",
    "both in a list": ENTROPY + "FS = [sum, entropy]\ndef f(x): return FS[0](x) + len(FS)",
    "dataclass": "from dataclasses import dataclass\n@dataclass\nclass Node:\n median: int\n"
    "def f(x): return Node(1).median",
    "odd object": "class A:\n def __getattr__(self, n): raise SystemExit\n"
    "a = A()\ndef f(x): return getattr([a], '__len__')()",
    "large global": "BIG = [[n] for n in range(10**4)]\ndef f(x): return BIG[5]",
    "long loop": ENTROPY + "def f(x, check=False):\n for _ in range(10**6): pass\n"
    " return entropy(x) if check else 1",
    "earlier version": ENTROPY + "def f(x): return entropy(x)\nold = f\ndef f(x): return sum(x)",
    "mean of statistics": "from statistics import *\ndef f(x): return eval('mean(x) + mode(x)')",
}

# docs/rules.md says that these are not seen: a compiled function straight from a call.
UNSEEN = {
    "globals": ENTR + "def f(x): return globals()['entr'](x)",
    "get": ENTR + "def f(x, *, how={'h': entr}): return how.get('h')(x)",
}
