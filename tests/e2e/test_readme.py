from tests.e2e import transcript
from tests.support import ROOT


def test_every_command_gives_the_output_shown(server):
    assert len(transcript.commands(ROOT / "README.md")) == 3
    transcript.replay(ROOT / "README.md", server)
