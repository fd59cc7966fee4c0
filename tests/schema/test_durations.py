import pytest

from tidesort.schema.units import parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1h30m", 5400), ("1 hour 30 min", 5400), ("2D3H4M5.5S", 183845.5), ("1.5h", 5400)],
)
def test_a_duration_may_have_several_units(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["1h30", "30m1h", "1h30h", "1h-5m", "1:30", "30", "h", "", "1e3s"])
def test_an_unclear_duration_is_refused_whole(text):
    with pytest.raises(ValueError, match=f"'{text}' is not a time with a unit"):
        parse_duration(text)
