"""The methods' passes over the corpus give the same words on a cluster."""

import pickle

import numpy as np
import pytest
import toy_text as toy
from toy_speech import toy_material

from earlex.runtime import Runtime
from earlex.words import eskmeans
from earlex.words.attention.methods import AttentionRnn, AttentionTransformer
from earlex.words.eskmeans import EsKMeans
from earlex.words.nn_eskmeans import NnEsKMeans


class Pickling:
    """Stands for a cluster: the work and the items reach it only as bytes."""

    def __init__(self):
        self.sent = {}

    def map(self, work, items):
        job = pickle.dumps(work)
        self.sent[work.func.__name__] = len(items), job
        return (pickle.loads(job)(pickle.loads(pickle.dumps(item))) for item in items)


@pytest.mark.parametrize(
    ("method", "shard"),
    [
        (EsKMeans(passes=3, landmarks="prominence", rounds=1), "_look_up"),
        (NnEsKMeans(hidden=16, pretraining=2, steps=2, batch=5), "_found_in"),
        (AttentionRnn(steps=2, size=16), "_read"),
        (AttentionTransformer(steps=2, size=16), "_read"),
    ],
)
def test_shards_change_no_result(method, shard, cache, monkeypatch):
    monkeypatch.setattr(eskmeans, "CHUNK_VALUES", 2000)
    heard = method.reads == "frames"
    material = toy_material(20, noise=1)[0] if heard else toy.material(toy.sentences(300))
    cluster = Pickling()
    model, lexicon = method.fit(material, Runtime())
    shared, _ = method.fit(material, Runtime(cluster=cluster))
    applied = shared.apply(material, Runtime(cluster=cluster))
    np.testing.assert_equal(shared.state, model.state)
    np.testing.assert_equal(applied.tokens.arrays(), lexicon.tokens.arrays())
    shards, job = cluster.sent[shard]
    assert shards > 1 and not list(cache.glob("jobs/*"))
    if heard:  # the frames travel as a path
        assert method.heard(material, {}).values[:4].tobytes() not in job
