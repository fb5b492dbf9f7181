"""Sweeps on local cores and on a Dask cluster of two worker processes on loopback."""

import os
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from mmdlab import InputError, descriptors, select
from mmdlab._utils.sweep import sweep
from mmdlab.datasets import generate


@pytest.fixture(scope="module")
def scheduler():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        yield cluster.scheduler_address


def logging_cell(folder):
    """A cell that leaves a file for each call, and fails or kills its process at number 5 if a file asks for it."""

    def cell(number):
        Path(folder, f"call-{number}-{uuid.uuid4()}").touch()
        if number == 5 and Path(folder, "die").exists():
            Path(folder, "die").unlink()
            os._exit(1)
        if number == 5 and Path(folder, "fail").exists():
            raise InputError("interrupted")
        return {"values": np.random.default_rng(number).random(3), "process": os.getpid()}

    return cell


def calls(folder):
    return sorted(int(path.name.split("-")[1]) for path in folder.glob("call-*"))


CELLS = [{"number": number} for number in range(10)]
EXPECTED = [np.random.default_rng(number).random(3) for number in range(10)]


@pytest.mark.slow
def test_selection_and_descriptors_on_a_cluster_equal_local_ones(scheduler):
    graphs = generate("community", 30, nodes=20)
    pd.testing.assert_frame_equal(select(graphs, scheduler=scheduler).table, select(graphs).table)
    remote = descriptors.describe(graphs, descriptors.spectral, chunk_size=7, scheduler=scheduler)
    assert np.array_equal(remote, descriptors.spectral(graphs))


def test_a_lost_worker_changes_nothing(scheduler, tmp_path):
    (tmp_path / "die").touch()
    results = sweep(logging_cell(tmp_path), CELLS, label="test", scheduler=scheduler)
    assert np.array_equal([result["values"] for result in results], EXPECTED)
    assert calls(tmp_path).count(5) == 2
    assert os.getpid() not in {int(result["process"]) for result in results}


@pytest.mark.parametrize("remote", [False, True])
def test_an_interrupted_sweep_resumes_without_redoing_finished_cells(remote, scheduler, tmp_path):
    options = {"label": "test", "scheduler": scheduler if remote else None, "checkpoint": tmp_path / "cells"}
    sweep(logging_cell(tmp_path), CELLS[:3], **options)
    (tmp_path / "fail").touch()
    with pytest.raises(InputError, match="interrupted"):
        sweep(logging_cell(tmp_path), CELLS, **options)
    finished = len(list(options["checkpoint"].iterdir()))
    (second := tmp_path / "second").mkdir()
    results = sweep(logging_cell(second), CELLS, **options)
    assert np.array_equal([result["values"] for result in results], EXPECTED)
    assert len(calls(second)) == 10 - finished
    assert min(calls(second)) >= 3


def test_a_checkpoint_never_answers_for_other_graphs_or_another_descriptor(tmp_path):
    for graphs in (generate("tree", 4, rng=0), generate("tree", 4, rng=1)):
        for descriptor in (descriptors.degree, descriptors.orbit):
            assert np.array_equal(descriptors.describe(graphs, descriptor, checkpoint=tmp_path), descriptor(graphs))
    assert len(list(tmp_path.iterdir())) == 4


def test_a_malformed_address_is_named():
    with pytest.raises(InputError, match="Check the address"):
        sweep(dict, [{}], label="test", scheduler="nonsense://127.0.0.1:1")
