"""How a LatentTSF finds its channels in a file, and which of the rows it holds out."""

import json
import shutil

import numpy as np

from tests.latent.toys import ROWS, attempt, channels, train
from tests.support.command import assert_refused, pythia, values_of
from tests.support.series import hours, write_csv

SPLIT = "split=0.85,0.05,0.1"


def test_a_model_is_scored_by_its_own_split(table, tmp_path):
    scores = train(table, tmp_path, SPLIT, "--steps", 1, recipe="original")
    words = "run", "latentscore", f"data={table}", f"model={tmp_path}"
    assert pythia(*words).stdout == scores
    other = pythia(*words, "split=0.7,0.1,0.2")
    assert other.stdout != scores and f"trained with {SPLIT}" in other.stderr


def test_a_backbone_holds_out_what_its_autoencoder_did(table, tmp_path):
    scores = train(table, tmp_path / "both", SPLIT, "--steps", 1)
    later = attempt(
        table, tmp_path / "later", "--model", tmp_path / "both/autoencoder", "--steps", 1
    )
    assert later.stdout == scores


def test_channels_are_found_in_any_letter_case(table, trained, tmp_path):
    upper = {name.upper(): values for name, values in channels().items()}
    file = write_csv(tmp_path / "upper.csv", {"time": hours(ROWS)} | upper)
    ours, usual = (values_of(pythia("forecast", f, "--model", trained[0])) for f in (file, table))
    assert np.array_equal(ours, usual)


def test_an_ett_file_is_known_in_any_letter_case_and_order(tmp_path):
    names = "ot", "hufl", "hull", "mufl", "mull", "lufl", "lull"
    values = dict.fromkeys(names, np.arange(15000) % 24)
    file = write_csv(tmp_path / "ett.csv", {"date": hours(15000)} | values)
    train(file, tmp_path / "run", "--steps", 1, "stride=500", recipe="original")
    assert json.loads((tmp_path / "run/config.json").read_text())["split"] == "8640,2880,2880"


def test_stages_of_the_other_kind_of_model_do_not_crash(table, trained, model, tmp_path):
    shutil.copy(trained[0] / "model.safetensors", tmp_path)
    config = json.loads((trained[0] / "config.json").read_text())
    config["chain"].insert(0, "textembed")
    (tmp_path / "config.json").write_text(json.dumps(config))
    changed, usual = (pythia("forecast", table, "--model", m) for m in (tmp_path, trained[0]))
    assert changed.stdout == usual.stdout != ""
    mixed = tmp_path / "mixed.pipeline"
    mixed.write_text(
        f"epochsrc location={table} ! pythiapatch model={model} ! latentscale model={trained[0]}"
        " ! pythiaencode ! fakesink"
    )
    assert_refused(pythia("run", mixed, "-q"), "each name a model")
