"""A reader who types what the README, the tutorial and the guides say sees what they show."""

import pytest

from tests.conftest import ROOT
from tests.docs.following import Reader, is_as_shown
from tests.model_server import ModelServer

SLOW = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
PAGES = [ROOT / "docs/tutorial.md", *(pytest.param(page, marks=pytest.mark.slow) for page in SLOW)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_can_be_followed_word_for_word(page, tmp_path):
    with ModelServer() as model, Reader(tmp_path, {"127.0.0.1:8080": model.address}) as reader:
        model.default = "We are sorry about the double charge. We will look into it today."
        reader.follow(page)


@pytest.mark.parametrize(
    ("printed", "fits"),
    [
        ("Rate  =  0.069\n  at 2026-03-01 10:00, by me\n", True),
        ("Rate = 0.059\nat 2026-03-01 10:00, by me", False),
        ("Warning\nRate = 0.069\nat 2026-03-01 10:00, by me", False),
    ],
)
def test_only_what_varies_may_differ(printed, fits):
    assert is_as_shown(printed, "Rate = 0.069\nat 2027-01-04 09:30, by …") is fits
