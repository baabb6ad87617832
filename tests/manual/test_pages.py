import pytest

from tests.manual.pages import PAGES, anchors, links
from tests.support.command import BUILD, ROOT, run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(page):
    for link in links(page.read_text()):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target.read_text()), link


def test_the_index_lists_every_page():
    listed = {"README.md", *links((ROOT / "docs/README.md").read_text())}
    assert {page.name for page in ROOT.glob("docs/*.md")} - listed == set()


def test_the_page_of_elements_is_current(tmp_path):
    words = ["elements", ROOT / "tools/manual/elements.in", tmp_path / "page"]
    done = run([BUILD / "tools/manual/pythia-manual", *words, *BUILD.glob("plugins/*.so")])
    assert done.returncode == 0, done.stderr
    advice = "run `ninja -C build elements-page`"
    assert (tmp_path / "page").read_text() == (ROOT / "docs/elements.md").read_text(), advice


@pytest.mark.parametrize(
    ("script", "made"),
    [("make-load >load.csv", 1), ("make-sales", 3)],
)
def test_the_examples_are_what_their_scripts_make(script, made, tmp_path):
    run(["sh", "-c", f'"$0"/{script}', ROOT / "examples"], cwd=tmp_path)
    same = [f.read_text() == (ROOT / "examples" / f.name).read_text() for f in tmp_path.iterdir()]
    assert same == [True] * made
