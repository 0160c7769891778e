"""Progress, drawn at given moments so that no test waits for a clock."""

from gaintree.cli import output
from gaintree.cli.meter import Meter


def test_quick_work_draws_nothing(capsys):
    for on_terminal in (True, False):
        meter = Meter(on_terminal)
        meter.advance("Growing", 0.5)
        meter.draw(0.3)
    assert capsys.readouterr().err == ""


def test_a_terminal_gets_one_line_that_other_output_wipes(capsys):
    meter = Meter(on_terminal=True)
    meter.advance("Testing", 0.4)
    meter.advance("Growing", 0.5)
    meter.draw(3)
    line = "Testing 40%: Growing 50%... 3 s"
    assert capsys.readouterr().err == f"\r{line}\r"
    output.note("Hello.")
    assert capsys.readouterr().err == f"\r{' ' * len(line)}\rnote: Hello.\n"


def test_a_log_gets_a_few_whole_lines(capsys):
    meter = Meter(on_terminal=False)
    for tick in range(201):
        meter.advance("Growing", tick / 200)
        meter.draw(tick / 10)
    meter.draw(60)
    assert capsys.readouterr().err == "Growing 15%...\nGrowing 90%...\n"
