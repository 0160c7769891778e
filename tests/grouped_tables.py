"""Made-up tables of people who are seen several times."""

import numpy as np
import polars as pl


def panel(rng, n_people=200, visits=(3, 10), shared=0.7, effect=0.0, numeric=False):
    """`shared` is the part of the noise that belongs to the person; `effect` is that of `ill`."""
    person = np.repeat(np.arange(n_people), rng.integers(*visits, n_people))
    n_rows = len(person)

    def trait(values):
        return values[person]

    ill = trait(rng.integers(0, 2, n_people))
    noise = shared**0.5 * trait(rng.normal(size=n_people))
    noise += (1 - shared) ** 0.5 * rng.normal(size=n_rows)
    signal = effect * ill + noise
    return pl.DataFrame(
        {
            "nr": person * 7 + 1003,
            "year": 2000 + np.arange(n_rows) - np.searchsorted(person, person),
            "height": trait(rng.normal(170, 10, n_people).round(1)),
            "town": trait(rng.choice(list("ABCDEFGH"), n_people)),
            "ill": ill,
            "pulse": (trait(rng.normal(70, 8, n_people)) + rng.normal(0, 4, n_rows)).round(),
            "dose": rng.normal(size=n_rows).round(2),
            "y": signal if numeric else np.where(signal > 0.3, "yes", "no"),
        }
    )
