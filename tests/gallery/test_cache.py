"""The feature cache, which training and evaluation share."""

import os
from dataclasses import replace

import numpy as np
import pytest

from edgeface.evaluation.dataset import RegisteredPipeline, read_dataset
from edgeface.gallery import cache
from edgeface.gallery.cache import Digests, FeatureCache, file_digest
from edgeface.gallery.extract import Shot
from edgeface.gallery.folders import scan_gallery
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import RECIPES
from edgeface.training.train import train
from edgeface.vision.networks import Networks
from edgeface.vision.pinned import LIVENESS_NETWORKS
from tests.evaluation.people import write_orl


def test_features_from_other_weights_are_not_used(tmp_path, monkeypatch):
    extracted = []

    def shots_in(pipeline, file, radius_px):
        extracted.append(pipeline.networks.weights["sface"])
        return [Shot(file, 0.0, [])]

    monkeypatch.setattr("edgeface.gallery.cache.shots_in", shots_in)
    for weights in (b"old", b"old", b"new"):
        pipeline = Pipeline(RECIPES["sface"], Networks({"yunet": b"same", "sface": weights}))
        FeatureCache(tmp_path, pipeline).shots(tmp_path / "ada.jpg", "digest", 0)
    assert extracted == [b"old", b"new"]


def test_evaluation_finds_what_training_extracted(tmp_path, monkeypatch):
    gallery = scan_gallery(write_orl(tmp_path, {"ada": 26}, [1, 2]))
    pipeline = Pipeline(RECIPES["dct"])
    fresh = read_dataset(gallery, pipeline, thumbnails=True).subjects[0].shots
    train(gallery, pipeline)
    monkeypatch.setattr(Pipeline, "features", lambda *_: pytest.fail("extracted again"))
    cached = read_dataset(gallery, pipeline).subjects[0].shots
    assert np.array_equal([shot.features for shot in cached], [shot.features for shot in fresh])
    assert [(shot.quality, shot.thumbnail) for shot in cached] == [(s.quality, b"") for s in fresh]
    registered = read_dataset(gallery, RegisteredPipeline.of(pipeline)).subjects[0].shots
    assert not np.allclose(registered[0].features, cached[0].features)


def test_evaluation_finds_what_training_with_liveness_extracted(home, monkeypatch):
    home.enroll("Ada", 0, count=2)
    weights = home.pipeline.networks.weights | dict.fromkeys(LIVENESS_NETWORKS, b"unused")
    for_a_door = Pipeline(replace(home.pipeline.recipe, liveness=True), Networks(weights))
    train(scan_gallery(home.root), for_a_door)
    monkeypatch.setattr(Pipeline, "features", lambda *_: pytest.fail("extracted again"))
    assert len(read_dataset(scan_gallery(home.root), home.pipeline).subjects[0].shots) == 2


def test_a_file_is_read_again_only_once_it_has_changed(tmp_path, monkeypatch):
    (file := tmp_path / "a.jpg").write_bytes(b"one")
    first, read = Digests(tmp_path / "store").of(file), []
    monkeypatch.setattr(cache, "file_digest", lambda path: read.append(path) or file_digest(path))
    assert (Digests(tmp_path / "store").of(file), read) == (first, [])
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_bytes(b"two")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    digests = Digests(tmp_path / "store")
    assert digests.of(file) == file_digest(file) != first
    digests.forget_the_rest()
    assert first not in (tmp_path / "store").read_text()
