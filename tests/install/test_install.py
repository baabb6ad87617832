"""An install under the default prefix, moved to a scratch folder. packaging/rehearse does real ones."""

import os
import re
import shlex
from pathlib import Path

from tests.support.command import BUILD, ROOT, pythia, rows_of, run

LOAD = ROOT / "examples/load.csv"


def bare(*words, **options):
    """With no variable that could point at the build, and a registry of its own."""
    unset = {name: None for name in os.environ if name.startswith(("GST_", "LD_"))}
    return run(words, unset | {"GST_REGISTRY": options["cwd"] / "registry"}, **options)


def test_the_command_and_its_printed_line_need_no_variables(prefix, model, tmp_path):
    words = ["forecast", LOAD, "--model", model, "--horizon", 3]
    expected = rows_of(pythia(*words))
    assert rows_of(bare(prefix / "bin/pythia", *words, cwd=tmp_path)) == expected
    line = bare(prefix / "bin/pythia", *words, "--print-pipeline", cwd=tmp_path).stdout
    assert f"--gst-plugin-path={prefix}/" in line
    assert rows_of(bare(*shlex.split(line), cwd=tmp_path)) == expected


def test_the_shipped_model_lies_beside_the_library(prefix):
    [library] = prefix.rglob("libpythia.so")
    shipped = library.parent / "gst-pythia/models/pythia"
    assert {path.name for path in shipped.iterdir()} == {"config.json", "model.safetensors"}


def test_every_plugin_is_linked_where_gstreamer_looks(staged):
    searched = run(["pkg-config", "--variable=pluginsdir", "gstreamer-1.0"]).stdout.strip()
    links = list(Path(f"{staged}{searched}").iterdir())
    assert {link.name for link in links} == {path.name for path in BUILD.glob("plugins/*.so")}
    for link in links:
        # The loader takes $ORIGIN from the link, so the plugin must know the library's own folder.
        plugin = link.readlink()
        dynamic = run(["readelf", "--dynamic", f"{staged}{plugin}"]).stdout
        assert f":{plugin.parents[1]}]" in dynamic


def test_the_documented_headers_compile_with_the_installed_flags(staged, prefix, tmp_path):
    [package] = prefix.rglob("gst-pythia.pc")
    (tmp_path / package.name).write_text(package.read_text().replace("=/", f"={staged}/", 1))
    flags = run(["pkg-config", "--cflags", "gst-pythia"], {"PKG_CONFIG_PATH": tmp_path}).stdout
    named = re.findall(r"`([\w/*]+\.h)`", (ROOT / "docs/writing-a-stage.md").read_text())
    found = [list((prefix / "include/gst-pythia").glob(name)) for name in named]
    assert found and all(found)
    headers = "".join(f'#include "{path}"\n' for paths in found for path in paths)
    done = run(
        ["cc", "-fsyntax-only", "-Wall", "-Werror", *flags.split(), "-xc", "-"], input=headers
    )
    assert done.returncode == 0, done.stderr


def test_the_debian_package_has_the_version_of_the_command():
    version = re.search(r"\((.*?)\)", (ROOT / "debian/changelog").read_text())[1]
    assert pythia("--version").stdout == f"pythia {version}\n"
