"""Make up the customers of the question `churn`.

The bundled test rows are as public as this repository. For marks that count, run
`grader copy churn`, and then this with `questions/churn` and a seed that you keep to yourself.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from grader import files

SEED = 2027


def customers(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Those who leave pay much for what they use, which neither column shows alone."""
    left = rng.permutation(np.arange(n) % 2)
    sign = 2 * left - 1
    overpaid, plan = rng.normal(sign, 0.35), rng.uniform(-2.8, 2.8, n)
    return pd.DataFrame(
        {
            "months": rng.gamma(4, 8 - sign).round().astype(int),
            "bill": (55 + 9 * (plan + overpaid)).round(2),
            "complaints": rng.poisson(1.5 + 0.5 * sign),
            "megabytes": (6000 + 1000 * (plan - overpaid)).round().astype(int),
            "postcode": rng.integers(100, 1000, n),
            "left": left,
        }
    )


def write_tables(folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    for name, rows in (("public/churn.csv", 600), ("hidden/churn_test.csv", 1000)):
        files.write(folder / name, customers(rng, rows).to_csv(index=False, lineterminator="\n"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the question's data folder")
    parser.add_argument("seed", type=int, nargs="?", default=SEED)
    arguments = parser.parse_args()
    write_tables(arguments.folder, arguments.seed)
