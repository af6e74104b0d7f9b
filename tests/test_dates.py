import pytest

from fieldvault.core.dates import parse_period
from fieldvault.core.errors import BadInput


@pytest.mark.parametrize(
    ("written", "first", "last"),
    [
        ("2024", "2024-01-01T00:00:00+00:00", "2024-12-31T23:59:59+00:00"),
        ("2024-2", "2024-02-01T00:00:00+00:00", "2024-02-29T23:59:59+00:00"),
        ("9999-12", "9999-12-01T00:00:00+00:00", "9999-12-31T23:59:59+00:00"),
        (" 20240305 ", "2024-03-05T00:00:00+00:00", "2024-03-05T23:59:59+00:00"),
        ("2024-03-05t18:00+01:00", "2024-03-05T18:00:00+01:00", "2024-03-05T18:00:00+01:00"),
    ],
)
def test_a_date_names_a_whole_period(written, first, last):
    assert [moment.isoformat() for moment in parse_period(written, "after")] == [first, last]


@pytest.mark.parametrize("written", ["", "soon", "1700000000", "2024-13", "2024 18:00", "0000"])
def test_anything_else_is_refused_by_its_argument(written):
    with pytest.raises(BadInput, match="`after` must be a date"):
        parse_period(written, "after")
