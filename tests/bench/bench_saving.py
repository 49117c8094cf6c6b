"""Saving and loading arrays, beside safetensors and PyTorch.

gdn syncs what it saves, so the peers' files are synced too. Only gdn checks what it loads.
"""

import ctypes
import os
import tempfile

import numpy as np
import safetensors.numpy
import torch
from harness import BUILD, Row, agree, best_time, bind, call, create, destroy, fastest


def synced(save, values, path):
    save(values, path + ".tmp")
    with open(path + ".tmp", "rb") as file:
        os.fsync(file.fileno())
    os.replace(path + ".tmp", path)
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def loader(path, arrays):
    archive = ctypes.c_void_p()
    calls = [bind("archive_load", None, path, ctypes.byref(archive))]
    calls += [bind("archive_read_array", archive, name, 1, a.size, a) for name, a in arrays.items()]

    def load():
        for one in calls:
            one()
        destroy("archive", archive)

    return load


def file_rows(folder, count, length):
    values = np.random.default_rng(1).standard_normal((count, length), np.float32)
    arrays = {f"array{i}": row for i, row in enumerate(values)}
    tensors = {name: torch.from_numpy(array.copy()) for name, array in arrays.items()}
    ours, theirs, torchs = (os.path.join(folder, name) for name in ("gdn", "safetensors", "torch"))
    size = f"{count} arrays of {length:,} float32"

    archive = create("archive_create", None)
    for name, array in arrays.items():
        call("archive_add_array", archive, name, 1, length, array)
    savers = {
        "safetensors": lambda: synced(safetensors.numpy.save_file, arrays, theirs),
        "PyTorch": lambda: synced(torch.save, tensors, torchs),
    }
    yield Row(f"saving {size}", best_time(bind("archive_save", archive, ours)), *fastest(savers))
    destroy("archive", archive)
    opened = safetensors.numpy.load_file(ours)
    agree("what safetensors reads of gdn's file", [opened[name] for name in arrays], values, 0)

    loaded = {name: np.zeros_like(array) for name, array in arrays.items()}
    loaders = {
        "safetensors": lambda: safetensors.numpy.load_file(theirs),
        "PyTorch": lambda: torch.load(torchs),
    }
    yield Row(f"loading {size}", best_time(loader(ours, loaded)), *fastest(loaders))
    agree("what gdn reads back", list(loaded.values()), values, 0)


def rows(threads):
    if threads > 1:
        return
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        yield from file_rows(folder, 200, 1_000)
        yield from file_rows(folder, 4, 10_000_000)
