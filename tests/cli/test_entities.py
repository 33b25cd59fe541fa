"""Transactions and panels on the command line."""

import polars as pl
from support.entity_tables import make_orders, make_panel


def test_the_suggested_flag_maps_customers_and_apply_repeats_it(run_cli):
    orders, segments = make_orders(40)
    orders.write_csv("orders.csv")
    assert "--per customer_id" in run_cli("map", "orders.csv", "--groups", "1")[1]
    status, output, _ = run_cli("map", "orders.csv", "--per", "customer_id")
    assert status == 0
    assert f"Read {len(orders):,} rows" in output
    assert run_cli("apply", "orders-map", "orders.csv")[0] == 0
    rows = pl.read_csv("orders-map/rows.csv")
    assert sorted(rows["customer_id"]) == segments["customer_id"].to_list()
    assert rows.equals(pl.read_csv("orders-scored.csv"))


def test_an_abrupt_change_is_printed_with_its_period(run_cli):
    panel = make_panel(10, 12)
    panel[17, "income"] /= 3
    panel.write_csv("panel.csv")
    output = run_cli("map", "panel.csv", "--groups", "2")[1]
    assert "Region 1, 2005: abrupt change: income fell" in output
    assert "0 of the 10 values of region ended in another group" in output
