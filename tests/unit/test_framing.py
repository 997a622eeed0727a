import itertools

from hypothesis import given
from hypothesis import strategies as st

from pillion_protocol.framing import BadFrame, HeaderFraming, LineFraming

LIMIT = 200
cuts = st.lists(st.integers(0, 2000), max_size=12)
NOISE = [b"Content-Length", b"content-length: ", b"5", b"999", b"\r\n", b"\n", b":", b"{", b'"id":7,', b"\xff"]


def feed(framing, data, places):
    pieces = (data[start:end] for start, end in itertools.pairwise([0, *sorted(places), max([len(data), *places])]))
    return [frame for piece in pieces for frame in framing.feed(piece)]


@given(st.lists(st.binary(max_size=LIMIT), max_size=6), cuts)
def test_any_bodies_come_back_however_the_stream_is_cut(bodies, places):
    framing = HeaderFraming(LIMIT)
    assert feed(framing, b"".join(map(framing.wrap, bodies)), places) == bodies


@given(st.sampled_from([HeaderFraming, LineFraming]), st.lists(st.integers(1, 2 * LIMIT), max_size=6), cuts)
def test_an_oversized_message_costs_only_itself(kind, sizes, places):
    framing, bodies = kind(LIMIT), [b"x" * size for size in sizes]
    frames = feed(framing, b"".join(map(framing.wrap, bodies)), places)
    assert [frame.too_large if isinstance(frame, BadFrame) else frame for frame in frames] == [
        len(body) > LIMIT or body for body in bodies
    ]


def test_an_oversized_request_gets_its_id_back_though_its_header_came_alone():
    framing, body = HeaderFraming(LIMIT), b'{"jsonrpc":"2.0","id":7,"params":"%b"}' % (b"x" * LIMIT)
    pieces = framing.wrap(body).removesuffix(body), body, framing.wrap(b"good")
    *refusals, served = (frame for piece in pieces for frame in framing.feed(piece))
    assert ([refusal.request_id for refusal in refusals], served) == ([None, 7], b"good")


@given(st.lists(st.sampled_from(NOISE), max_size=20), cuts)
def test_the_stream_recovers_from_any_noise(noise, places):
    framing = HeaderFraming(LIMIT)
    assert feed(framing, b"".join(noise) + framing.wrap(b"good") * 20, places)[-1] == b"good"
