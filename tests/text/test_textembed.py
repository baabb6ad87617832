"""Which texts get vectors, from where, and what is refused."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.command import assert_refused
from tests.support.models import save_safetensors
from tests.text.cases import TEXTS, WIDTH, make_encoder, random_weights
from tests.text.probe import FREQUENCY

SOME = TEXTS[:4]
ONE = [{"description": "a shop"}]


def forget(cache):
    shutil.rmtree(cache / "gst-pythia" / "texts")


def publish(element, commit, seed=1):
    """Puts a tiny encoder into the hub's cache as test/tiny, and returns its folder."""
    repository = element.env["HF_HUB_CACHE"] / "models--test--tiny"
    folder = make_encoder(repository / "snapshots" / (commit * 40), seed=seed)
    for name in ("sentence_bert_config.json", "1_Pooling/config.json"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("{}")
    (repository / "refs").mkdir(exist_ok=True)
    (repository / "refs" / "main").write_text(commit * 40)
    return folder


def test_only_windows_with_context_have_texts(element, tiny):
    full = {"description": "a shop", "events": ["sale", "sale", "rain"], "covariates": ["price"]}
    found = element.batches([{}], [full, {}], [{"covariates": ["wind"]}], encoder=tiny)
    assert [(width, set(vectors)) for width, vectors in found] == [
        (WIDTH, set()),
        (WIDTH, {"a shop", "sale", "rain", "price", FREQUENCY}),
        (WIDTH, {"wind", FREQUENCY}),
    ]


def test_the_default_encoder_is_not_fetched_without_a_text(element):
    assert element.batches([{}]) == [(384, {})]
    assert_refused(element.run(ONE), "intfloat/e5-small-v2", "cannot be downloaded")


def test_a_model_may_hold_its_own_copy_of_the_default(element, tiny, tmp_path):
    element.model = shutil.copytree(element.model, tmp_path / "model")
    make_encoder(element.model / "text-encoder", seed=2)
    same = make_encoder(tmp_path / "same", seed=2)
    assert (element.embed(SOME) == element.embed(SOME, encoder=same, prefix="query: ")).all()
    assert (element.embed(SOME) != element.embed(SOME, encoder=tiny, prefix="query: ")).any()
    make_encoder(element.model / "text-encoder", seed=2, _name_or_path="test/other")
    assert (element.embed(SOME) == element.embed(SOME, encoder=same)).all()


def test_e5_gets_its_prefix(element, tiny, tmp_path):
    e5 = make_encoder(tmp_path / "e5-tiny")
    plain, prefixed = element.embed(["sale", "query: sale"], encoder=tiny)
    assert (element.embed(["sale"], encoder=e5) == prefixed).all()
    assert (element.embed(["sale"], encoder=e5, prefix="") == plain).all()


@pytest.mark.parametrize(
    ("kernels", "precision"),
    [(None, "f32"), (None, "bf16"), (None, "int8"), ("plain", "f32"), ("clblast", "f32")],
)
def test_a_vector_ignores_its_neighbours(kernels, precision, element, tiny, cache):
    element.env["PYTHIA_KERNELS"] = kernels
    settings = {"encoder": tiny, "precision": precision}
    filler = [f"{i} is the store closed" * 9 for i in range(20)]
    together = element.embed(filler + TEXTS, **settings)[len(filler) :]
    forget(cache)
    alone = element.batches(*([{"description": text}] for text in TEXTS), **settings)
    for text, vector, (_, vectors) in zip(TEXTS, together, alone, strict=True):
        assert vectors[text].tobytes() == vector.tobytes()


def test_cached_texts_need_no_weights(element):
    folder = publish(element, "a")
    first = element.embed(SOME, encoder="test/tiny")
    (folder / "model.safetensors").unlink()
    assert element.embed(SOME, encoder="test/tiny").tobytes() == first.tobytes()
    assert_refused(element.run(ONE, encoder="test/tiny"), "test/tiny")


def test_other_weights_have_other_vectors(element, tiny):
    publish(element, "a")
    before = [element.embed(SOME, encoder=name) for name in (tiny, "test/tiny")]
    make_encoder(tiny, seed=2)
    publish(element, "b", seed=2)
    for name, vectors in zip((tiny, "test/tiny"), before, strict=True):
        assert (element.embed(SOME, encoder=name) != vectors).any(axis=1).all()


def test_torn_entries_are_computed_again(element, tiny, cache):
    first = element.embed(SOME, encoder=tiny, normalize=False)
    [path] = (cache / "gst-pythia" / "texts").glob("*.vectors")
    data = path.read_bytes()
    with open(path, "r+b") as file:
        for vector in first[:2]:
            file.seek(data.index(vector.tobytes()) + 8)
            file.write(bytes(16))
        file.truncate(len(data) - 40)
    assert element.embed(SOME, encoder=tiny, normalize=False).tobytes() == first.tobytes()
    assert all(vector.tobytes() in path.read_bytes() for vector in first)


def test_processes_share_the_cache(element, tiny, cache):
    texts = [f"event {i}" for i in range(300)]
    expected = element.embed(texts, encoder=tiny).tobytes()
    forget(cache)
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: element.embed(texts, encoder=tiny), range(4)))
    assert all(vectors.tobytes() == expected for vectors in runs)


def test_an_unusable_cache_is_harmless(element, tiny, cache):
    (cache / "gst-pythia" / "texts").write_text("not a folder")
    assert element.embed(SOME, encoder=tiny).shape == (len(SOME), WIDTH)


def test_replacements_need_no_encoder(element):
    zeros = element.embed(SOME, replace="zeros")
    assert zeros.shape == (len(SOME), 384) and not zeros.any()
    random = element.embed(SOME, replace="random", seed=1)
    assert np.allclose(random @ random.T / 384, np.eye(len(SOME)), atol=0.25)
    assert (element.embed(SOME[2:], replace="random", seed=1) == random[2:]).all()
    assert (element.embed(SOME, replace="random", seed=2) != random).all()
    unit = element.embed(SOME, replace="random", seed=1, normalize=False)
    assert np.allclose(np.linalg.norm(unit, axis=1), 1)
    assert np.allclose(unit * 384**0.5, random, atol=1e-5)


def test_vectors_come_from_a_file(element, tmp_path):
    given = np.random.RandomState(0).randn(len(SOME), 4096).astype("float32")
    path = tmp_path / "vectors.jsonl"
    lines = [
        json.dumps({"text": t, "vector": v.tolist()}) for t, v in zip(SOME, given, strict=True)
    ]
    path.write_text("\ufeff" + "\r\n\r\n".join(lines), encoding="utf-8")
    assert (element.embed(SOME, vectors=path, normalize=False) == given).all()
    scaled = 64 * given / np.linalg.norm(given, axis=1, keepdims=True)
    assert np.allclose(element.embed(SOME, vectors=path), scaled, atol=1e-5)

    empty, (_, labels) = element.batches([{}], [{"covariates": ["price"]}], vectors=path)
    assert empty == (4096, {})
    assert not labels["price"].any() and not labels[FREQUENCY].any()
    assert_refused(element.run(ONE, vectors=path), path, '"a shop"')
    both = {"events": ["big\nsale"], "covariates": ["big\nsale"]}
    assert_refused(element.run([both], vectors=path), '"big sale"')


def test_a_file_may_escape_its_texts(element, tmp_path):
    path = tmp_path / "vectors.jsonl"
    path.write_text("\n".join(json.dumps({"text": text, "vector": [2]}) for text in TEXTS))
    assert (element.embed(TEXTS, vectors=path) == 1).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "No such file"),
        ("\n", "has no vectors"),
        ("text,vector", ":1 is not a valid JSON object"),
        ('{"text": 1, "vector": [1]}', 'a string "text"'),
        ('{"text": "a", "vector": []}', '"vector" of 1 to'),
        ('{"text": "a", "vector": [1, null]}', "value 2"),
        ('{"text": "a", "vector": [[1]]}', "value 1"),
        ('{"text": "a", "vector": [1e39]}', "finite"),
        ('{"text": "a", "vector": [1]}\n{"text": "b", "vector": [1, 2]}', ":2: the vector has 2"),
    ],
)
def test_bad_vector_files_are_refused(text, words, element, tmp_path):
    path = tmp_path / "vectors.jsonl"
    if text:
        path.write_text(text)
    assert_refused(element.run([{}], vectors=path), path, words)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model_type": "mpnet"}, "must be bert"),
        ({"hidden_size": "wide"}, "hidden_size"),
        ({"num_attention_heads": 2}, "divide into heads"),
        ({"hidden_act": "mish"}, "hidden_act"),
        ({"position_embedding_type": "relative_key"}, "absolute"),
        ({"num_hidden_layers": 3}, "encoder.layer.2"),
        ({"intermediate_size": 51}, "intermediate"),
        ({"vocab_size": 10}, "more than the model's 10 words"),
    ],
)
def test_bad_configs_are_refused(changes, words, element, tmp_path):
    assert_refused(element.run(ONE, encoder=make_encoder(tmp_path / "bad", **changes)), words)


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("vocab.txt", None, "has no vocab.txt"),
        ("vocab.txt", b"a\nb\n", '"[UNK]" is not in vocab.txt'),
        ("vocab.txt", b"\xff", "not UTF-8"),
        ("tokenizer_config.json", b"{", "not a valid JSON"),
        ("sentence_bert_config.json", b'{"max_seq_length": 1}', "max_seq_length"),
        ("1_Pooling/config.json", b'{"pooling_mode_cls_token": true}', "must be the mean"),
        ("model.safetensors", b"short", "model.safetensors"),
    ],
)
def test_bad_files_are_refused(name, contents, words, element, tiny):
    (tiny / name).parent.mkdir(exist_ok=True)
    (tiny / name).write_bytes(contents) if contents else (tiny / name).unlink()
    assert_refused(element.run(ONE, encoder=tiny), words)


def test_weights_that_are_not_finite_are_refused(element, tiny):
    weights = random_weights(1)
    weights["encoder.layer.1.output.LayerNorm.bias"][0] = np.nan
    save_safetensors(tiny / "model.safetensors", weights)
    assert_refused(element.run(ONE, encoder=tiny), "not finite")


def test_an_unknown_encoder_is_refused(element):
    assert_refused(element.run([{}], encoder="nothing"), '"nothing" is neither a folder')
