"""Writes valid inputs for the fuzzer to start from: seeds.py files|blobs FOLDER"""

import bz2
import gzip
import io
import sqlite3
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy

TABLE = b'user_id,item_id,rating,timestamp\nann,"tea, green",4.5,978300760\nbo,007,1,2024-01-31T09:30:00Z\n'


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("set/interactions.csv", TABLE)


def files():
    """In the order of FILES in src/fuzzing.rs."""
    vectors, frame = np.eye(2, dtype="float32"), pd.read_csv(io.BytesIO(TABLE))
    frame = frame.assign(timestamp=pd.to_datetime([1, 2], unit="s"), tags=[["a"], []])
    forms = [
        [TABLE, TABLE.replace(b",", b";").decode().encode("utf-16"), b"A1ZQZ8RJS1XVTX,B00004S1C5,5.0,1381449600\n"],
        [gzip.compress(TABLE)],
        [bz2.compress(TABLE)],
        [written(zipped)],
        [frame.to_parquet(compression=codec, store_schema=False) for codec in (None, "snappy")],
        [b"user_id,gender,age\n1,f,53.0\n2,,-1\n"],
        [b"item_id,title,categories\n1,Tea,a|b\n"],
        [b"1::2::5::978300760\n"],
        [b"1\t2\t5\t978300760\n"],
        [b"1\t2\t3\t4\t1370977938\n"],
        [b"user_id:token\titem_id:token\ttimestamp:float\n1\t2\t3\n"],
        [b"id,x,y\n1,0.5,1e-3\n2,0,1\n"],
        [written(lambda file: np.save(file, vectors))],
        [written(lambda file: np.savez(file, user_factors=vectors, user_ids=["1", "2"]))],
        [safetensors.numpy.save({"users": vectors})],
        [written(lambda file, ids=ids: np.save(file, ids)) for ids in ([1, 2], ["1", "2"])],
    ]
    return [bytes([place]) + content for place, contents in enumerate(forms) for content in contents]


def blobs():
    """Every stored model, module and guard of the upgrade test's database, with few users and items."""
    database = sqlite3.connect(f"file:{Path(__file__).parents[1]}/formats/1/sqlite.backup?immutable=1", uri=True)
    for (blob,) in database.execute("SELECT bytes FROM blob_chunks"):
        arrays = safetensors.numpy.load(blob)
        arrays.update({name: arrays[name][:4] for name in ("users", "items", "biases", "holdout") if name in arrays})
        yield safetensors.numpy.save(arrays, {"recuse_format": "1"})


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate({"files": files, "blobs": blobs}[sys.argv[1]]()):
        (folder / f"seed-{number}").write_bytes(content)
