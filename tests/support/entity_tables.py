"""Generated orders with planted customer segments, and generated panels."""

import numpy as np
import polars as pl

CATEGORIES = ("Books", "Garden", "Toys", "Kitchen")
# Mean orders, the range of days before the end that they fall in, median price, favorite category.
SEGMENTS = (
    (24, (0, 365), 40, 0),
    (6, (0, 70), 8, 1),
    (7, (200, 365), 15, 2),
    (6, (0, 365), 150, 3),
)


def make_orders(customer_count=400, seed=0, first_customer=0):
    """Return order lines sorted by time, and each customer's segment."""
    rng = np.random.default_rng(seed)
    mean_orders, windows, prices, favorites = map(np.array, zip(*SEGMENTS, strict=True))
    segments = rng.integers(len(SEGMENTS), size=customer_count)
    customers = np.repeat(np.arange(customer_count), 2 + rng.poisson(mean_orders[segments] - 2))
    ages = rng.uniform(*windows[segments[customers]].T)
    customers, ages = customers[np.argsort(-ages)], np.sort(ages)[::-1]
    orders = np.repeat(np.arange(len(customers)), rng.integers(1, 5, len(customers)))
    line_customers, line_count = customers[orders], len(orders)
    line_segments = segments[line_customers]
    is_favorite = rng.random(line_count) < 0.5
    categories = np.where(is_favorite, favorites[line_segments], rng.integers(4, size=line_count))
    ids = "C" + pl.Series(first_customer + np.arange(customer_count)).cast(pl.String).str.zfill(6)
    times = np.datetime64("2026-01-01", "ms") - (ages * 1440).astype("timedelta64[m]")
    lines = {
        "order_id": 100 * first_customer + 500_000 + orders,
        "customer_id": ids.gather(line_customers),
        "date": times[orders],
        "category": pl.Series(CATEGORIES).gather(categories),
        "quantity": rng.integers(1, 4, line_count),
        "unit_price": (prices[line_segments] * rng.lognormal(0, 0.4, line_count)).round(2),
        "payment": pl.Series(["card", "cash", "voucher"]).gather(
            rng.integers(3, size=len(customers))[orders]
        ),
        "country": pl.Series(["Spain", "Peru", "Chile"]).gather(line_customers % 3),
    }
    return pl.DataFrame(lines), pl.DataFrame({"customer_id": ids, "segment": segments})


def make_panel(entity_count=40, year_count=25, seed=0, missing_fraction=0.0, degrees=None):
    """Return regions by year, in two income levels. `degrees` gives Student's t steps."""
    rng = np.random.default_rng(seed)
    shape = entity_count, year_count
    levels = np.arange(entity_count)[:, None] % 2 + rng.normal(0, 0.08, (entity_count, 1))

    def make_walk(drift, step):
        steps = rng.standard_t(degrees, shape) if degrees else rng.normal(size=shape)
        return np.cumsum(drift + step * steps, axis=1)

    panel = {
        "region": np.repeat([f"Region {index}" for index in range(entity_count)], year_count),
        "year": np.tile(2000 + np.arange(year_count), entity_count),
        "income": 2000 * np.exp(2.5 * levels + make_walk(0.01, 0.03)),
        "life_expectancy": 58 + 20 * levels + make_walk(0.1, 0.3),
        "births": 35 - 22 * levels + make_walk(-0.05, 0.3),
        "schooling": 5 + 7 * levels + rng.normal(0, 0.2, shape),
    }
    frame = pl.DataFrame({name: values.ravel() for name, values in panel.items()})
    return frame.filter(rng.random(len(frame)) >= missing_fraction)
