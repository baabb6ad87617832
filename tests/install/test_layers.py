"""The headers and includes keep to the layers in docs/architecture.md."""

import graphlib
import re
from collections import defaultdict

import pytest

from tests.support.command import ROOT, run

LAYERS = ["opencl", "core", "plugins", "tools"]
INSTALLED = ["opencl", "core", "plugins/base"]
SHARED = {"plugins/base", "plugins/chart"}


def folder_of(path):
    """Such as core/series, or core for its own files."""
    return "/".join(path.split("/")[:-1][:2])


@pytest.fixture(scope="module")
def includes():
    """{file: the headers of ours and of GStreamer that it includes}"""
    pattern = re.compile(r'^#include (?:"|<(?=gst/))([^">]+)', re.MULTILINE)
    files = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.[ch]")]
    return {str(path.relative_to(ROOT)): pattern.findall(path.read_text()) for path in files}


@pytest.fixture(scope="module")
def needs(includes):
    """{folder: the other folders that it includes from}"""
    found = defaultdict(set)
    for file, headers in includes.items():
        found[folder_of(file)] |= {folder_of(header) for header in headers} - {folder_of(file)}
    return dict(found)


def test_no_file_includes_from_a_higher_layer(includes):
    height = {layer: i for i, layer in enumerate(LAYERS)} | {"gst": LAYERS.index("plugins")}
    for file, headers in includes.items():
        for header in headers:
            assert height[header.split("/")[0]] <= height[file.split("/")[0]], (file, header)


def test_the_folders_of_the_library_form_no_cycle(needs):
    library = {folder: used for folder, used in needs.items() if not folder.startswith("tools")}
    assert "core/series" in graphlib.TopologicalSorter(library).static_order()


def test_no_plugin_includes_from_another(needs):
    for folder, used in needs.items():
        if folder.startswith("plugins"):
            assert {other for other in used if other.startswith("plugins")} <= SHARED, folder


@pytest.mark.parametrize(
    ("folder", "unknown"),
    [
        ("core/tensor", {"core/series"}),
        ("core/nn", {"core/series"}),
        ("core/series", {"core/model", "opencl"}),
        ("core/live", {"core/model"}),
        ("core/views", {"core/model", "opencl"}),
        ("core/train", {"core/pythia", "core/latent"}),
        ("core/hub", {"core/model"}),
    ],
)
def test_a_folder_does_not_reach_what_it_knows_nothing_of(folder, unknown, needs):
    reached = set(needs[folder])
    for _ in needs:
        reached |= {further for near in reached for further in needs.get(near, ())}
    assert not reached & unknown


def test_the_installed_headers_compile_together():
    headers = sorted(path for folder in INSTALLED for path in (ROOT / folder).rglob("*.h"))
    source = "".join(f'#include "{path.relative_to(ROOT)}"\n' for path in headers)
    flags = run(["pkg-config", "--cflags", "gstreamer-1.0", "json-glib-1.0"]).stdout.split()
    words = ["-std=c11", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}", *flags]
    done = run(["cc", *words, "-xc", "-"], input=source)
    assert done.returncode == 0, done.stderr
