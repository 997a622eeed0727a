import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.core.errors import ProviderError
from pillion.providers.sse import SseParser

lines = st.text(st.characters(exclude_characters="\r\n", codec="utf-8"), max_size=10).map(str.encode)
events = st.lists(st.tuples(st.sampled_from([b"", b"error"]), st.lists(lines, min_size=1, max_size=3)), max_size=5)
cuts = st.lists(st.integers(0, 300), max_size=30)


def parse(data, places=()):
    parser = SseParser()
    pieces = (data[start:end] for start, end in itertools.pairwise([0, *sorted(places), max([len(data), *places])]))
    return [event for piece in pieces for event in parser.feed(piece)] + parser.close()


@given(events, st.sampled_from([b"\n", b"\r", b"\r\n"]), st.sampled_from([b"", b"\xef\xbb\xbf"]), cuts)
def test_events_survive_any_line_end_and_any_cut(sent, newline, bom, places):
    written = [
        line for name, data in sent for line in (*(b"data: " + d for d in data), b": note", b"event:" + name, b"")
    ]
    data = bom + b"".join(line + newline for line in written)
    assert parse(data, places) == [(name, b"\n".join(data)) for name, data in sent]


@given(st.lists(st.sampled_from([b"data", b"event", b":", b" ", b"x", b"\r", b"\n", b"\xef\xbb\xbf", b"\xef"])), cuts)
def test_cuts_never_change_how_noise_is_read(noise, places):
    assert parse(b"".join(noise), places) == parse(b"".join(noise))


def test_an_endless_event_is_refused():
    parser = SseParser(limit=100)
    assert len(parser.feed(b"data: small\n\n" * 50)) == 50
    parser.feed(b"data: " + b"x" * 90)
    with pytest.raises(ProviderError):
        parser.feed(b"x" * 10)
