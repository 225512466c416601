"""Files as pandas, pyarrow and NumPy write and read them."""

import gzip
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

from service import Recuse


def model_of(recuse, name, *arguments):
    own = Recuse(recuse.binary, recuse.folder, f"{name}.db")
    own.run("import", *arguments)
    own.run("train --model mf --dimensions 4 --seed 3 --threads 1")
    own.run(f"export --user-vectors {name}.npy")
    return Path(f"{name}.npy").read_bytes()


def test_ml_100k_gives_one_model_in_every_form(recuse, real_data):
    table = pd.read_csv(real_data / "ml-100k/u.data", sep="\t", names=["user_id", "item_id", "rating", "timestamp"])
    table.to_csv("ratings.csv", index=False)
    table.to_parquet("ratings.parquet")
    forms = [real_data / "ml-100k", real_data / "ml-100k-recbole", "ratings.csv", "ratings.parquet"]
    assert len({model_of(recuse, place, form) for place, form in enumerate(forms)}) == 1


def test_parquet_of_any_types_and_compression_is_read_like_csv(recuse):
    recuse.run("generate data --users 40 --items 30")
    table = pd.read_csv("data/interactions.csv").sample(frac=1, random_state=0)
    table.to_csv("clean.csv", index=False)
    times = pd.to_datetime(table.timestamp, unit="s")
    forms = {
        "snappy": table.assign(timestamp=times.astype("datetime64[ns]")),
        "zstd": table.assign(timestamp=times.astype("datetime64[ms]").dt.tz_localize("UTC"), note=None),
        "gzip": table.assign(timestamp=times.dt.date, user_id=table.user_id.astype(float)),
        "brotli": table.assign(item_id=table.item_id.astype(str).astype("category")).rename(columns=str.upper),
        "none": table.assign(user_id=table.user_id.map(Decimal), trace=b"\xff\x00"),
        "lz4": table.astype({"item_id": "uint16"}).set_index("user_id"),
    }
    clean = model_of(recuse, "clean", "clean.csv")
    for compression, form in forms.items():
        form.to_parquet(f"{compression}.parquet", compression=compression, row_group_size=100)
        assert model_of(recuse, compression, f"{compression}.parquet") == clean, compression
    Path("packed.parquet.gz").write_bytes(gzip.compress(Path("none.parquet").read_bytes()))
    assert model_of(recuse, "packed", "packed.parquet.gz") == clean

    pd.DataFrame({"item_id": ["007"], "title": [None], "categories": [["A b", "C"]]}).to_parquet("items.parquet")
    pd.DataFrame({"user_id": range(1, 41), "age": [30, None] * 20}).to_parquet("users.parquet")
    summary = recuse.json("import clean.csv --items items.parquet --users users.parquet")
    assert "has 20 labelled users" in summary["attributes"][0]["obstacle"]["detail"]
    with recuse.serving() as server:
        expected = {"item_id": "007", "title": None, "categories": ["A b", "C"], "properties": {}, "hidden": False}
        assert server.call("GET", "items/007") == expected

    odd = pa.Table.from_pandas(table, preserve_index=False)
    odd = odd.append_column("extra", pa.array([[("a", 1)]] * len(table), pa.map_(pa.string(), pa.int8())))
    odd = odd.append_column("place", pa.array([{"x": 1.5}] * len(table)))
    odd = odd.append_column("stay", pa.array([1] * len(table), pa.time64("ns")))
    pq.write_table(odd, "odd.parquet")
    assert model_of(recuse, "odd", "odd.parquet") == clean
    with pytest.raises(RuntimeError, match="the column `place` has a type that is not read"):
        recuse.run("import odd.parquet --rating-column place")

    (recuse.folder / "cut.parquet").write_bytes((recuse.folder / "zstd.parquet").read_bytes()[:-9])
    with pytest.raises(RuntimeError, match="cut.parquet: cannot read it as Parquet"):
        recuse.run("import cut.parquet")


def test_numpys_arrays_go_in_in_any_layout_and_come_out_readable(recuse):
    recuse.run("generate data --users 40 --items 30")
    recuse.run("import data")
    users, items = (np.random.default_rng(rows).normal(size=(rows, 5)).astype("float16") for rows in (40, 30))
    np.save("users.npy", np.asfortranarray(users, "float64"))
    np.save("user_ids.npy", np.arange(1, 41))
    np.savez_compressed("items.npz", items)
    np.save("item_ids.npy", np.arange(1, 31).astype(str))
    line = "import-model --user-vectors users.npy --item-vectors items.npz --user-ids user_ids.npy --item-ids"
    recuse.run(line, "item_ids.npy")

    recuse.run("export --user-vectors a.npy")
    recuse.run("export --user-vectors b.npz")
    recuse.run("export --user-vectors c.safetensors")
    for found in np.load("a.npy"), np.load("b.npz")["user_factors"], load_file("c.safetensors")["user_factors"]:
        assert np.array_equal(found, users)
    assert np.loadtxt("a.ids.txt").tolist() == list(range(1, 41))

    np.save("objects.npy", np.arange(1, 31).astype(str).astype(object))
    with pytest.raises(RuntimeError, match=r"ids\.astype\(str\)"):
        recuse.run(line, "objects.npy")


def test_a_catalogue_gives_the_same_answers_from_every_form(recuse):
    items = {
        "a": {"price": 9.5, "code": 2**62, "sold": True, "day": "2024-01-31", "tags": ["x", "y, z"], "size": "S"},
        "b": {"price": 20.0, "code": 2**62 + 1, "sold": False, "day": "2025-02-01", "tags": ["y"], "size": "42"},
        "c": {"price": 3.0, "code": 7, "sold": False, "day": "2023-03-03", "tags": [], "size": "1.10"},
    }
    passing = {"price<10": "ac", f"code={2**62}": "a", "sold=false": "bc", "day>2024-01-31": "b", "tags!=y": "ac"}
    passing |= {"size=S,1.10": "ac", "tags=y, z": "a"}
    table = pd.DataFrame.from_dict(items, orient="index").rename_axis("item_id").reset_index()
    table.to_csv("items.csv", index=False)
    table.to_csv("items.txt", index=False, sep=";", decimal=",")
    table.to_json("items.jsonl", orient="records", lines=True)
    table.assign(day=pd.to_datetime(table.day).dt.date).to_parquet("items.parquet")
    for form in ["csv", "txt", "jsonl", "parquet", "http"]:
        own = Recuse(recuse.binary, recuse.folder, f"{form}.db")
        with own.serving() as server:
            if form == "http":
                server.call("POST", "items", {"items": [{"item_id": id, "properties": items[id]} for id in items]})
            else:
                own.run(f"import --items items.{form}")
            assert {one["item_id"]: one["properties"] for one in server.call("GET", "items")["items"]} == items, form
            for condition, expected in passing.items():
                assert "".join(server.items("nobody", f"where={quote(condition)}")) == expected, (form, condition)
