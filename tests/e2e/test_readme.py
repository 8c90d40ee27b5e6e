from tests.e2e import transcript
from tests.support import ROOT


def test_every_command_gives_the_output_shown(server):
    assert len(transcript.commands(ROOT / "README.md")) == 3
    transcript.replay(ROOT / "README.md", server)


def test_the_examples_of_fit_give_the_output_shown(server):
    transcript.replay(ROOT / "docs/fit.md", server)
