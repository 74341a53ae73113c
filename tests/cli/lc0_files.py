#!/usr/bin/env python3
"""Write seeded random lc0 files with attention, sound or damaged, and compare the tensors of two files.

It shares no code with plyline. A message is a dict by field number, and a list is a repeated field.
"""

import argparse
import gzip
import hashlib
import math
import struct
import sys
from array import array
from dataclasses import dataclass, replace
from pathlib import Path

# The fields of NetworkFormat.
NETWORK, POLICY, MOVES_LEFT, ACTIVATION, SMOLGEN_ACTIVATION, FFN_ACTIVATION, EMBEDDING = 3, 4, 6, 7, 8, 9, 10
# Of Weights.
BLOCKS, ENCODERS, HEAD_COUNT, VALUE_HEADS, POLICY_HEADS = 2, 27, 28, 44, 45
RELU, NONE, TANH, SIGMOID, SELU, SWISH, SQUARED_RELU = range(2, 9)
MAP, DENSE = 1, 2
WEIGHTS, RULE50_PLANE, TOP_CODE = 10, 109, 65535


@dataclass(frozen=True)
class Sizes:
    """They differ, so that no mistake hides behind a square matrix. 0 leaves a part out."""

    layers: int = 2
    width: int = 32
    qkv: int = 32
    heads: int = 4
    ffn: int = 48
    position_code: int = 6  # 0 for the map.
    gates: bool = True
    smolgen: tuple = (5, 24, 12)  # Channels, hidden, generator.
    policy_width: int = 24
    policy_qk: int = 20
    policy_layers: int = 0
    value: tuple = (8, 18)  # Channels, hidden.
    moves_left: tuple = (4, 10)


class Maker:
    """Draws the parts of one net."""

    def __init__(self, seed, sizes):
        self.seed, self.sizes, self.tensors = seed, sizes, 0

    def tensor(self, count, centre, spread, rule50_places=()):
        """LINEAR16, reaching both its limits as an exporter's does."""
        self.tensors += 1
        codes = array("H", hashlib.shake_128(f"{self.seed} {self.tensors}".encode()).digest(2 * count))
        for place in rule50_places:
            codes[place] = TOP_CODE // 2 + (codes[place] - TOP_CODE // 2) // 99
        codes[-1], codes[0] = TOP_CODE, 0
        least = centre - spread
        return {1: float(least), 2: float(centre + spread if count > 1 else least), 3: codes.tobytes()}

    def matrix(self, inputs, outputs, rule50_places=()):
        return self.tensor(inputs * outputs, 0, math.sqrt(3 / inputs), rule50_places)

    def linear(self, field, inputs, outputs, bias=0, rule50_places=()):
        return {
            field: self.matrix(inputs, outputs, rule50_places),
            field + 1: self.tensor(outputs, bias, 0.4),
        }

    def norm(self, field, count):
        return {field: self.tensor(count, 1, 0.4), field + 1: self.tensor(count, 0, 0.4)}

    def ffn(self, width):
        return self.linear(1, width, self.sizes.ffn) | self.linear(3, self.sizes.ffn, width)

    def smolgen(self):
        channels, hidden, generator = self.sizes.smolgen
        outputs = self.sizes.heads * generator
        first = self.linear(2, 64 * channels, hidden) | self.norm(4, hidden)
        second = self.linear(6, hidden, outputs) | self.norm(8, outputs)
        return {1: self.matrix(self.sizes.width, channels)} | first | second

    def encoder(self, width, qkv, has_smolgen):
        attention = self.linear(7, qkv, width) | ({9: self.smolgen()} if has_smolgen else {})
        for field in (1, 3, 5):
            attention |= self.linear(field, width, qkv)
        return {1: attention, 4: self.ffn(width)} | self.norm(2, width) | self.norm(5, width)

    def body(self):
        sizes, width = self.sizes, self.sizes.width
        inputs = 112 + (sizes.position_code or 64)
        weights = self.linear(25, inputs, width, rule50_places=range(RULE50_PLANE, inputs * width, inputs))
        if sizes.position_code:
            weights |= self.linear(37, 64 * 12, 64 * sizes.position_code) | self.norm(39, width)
            weights |= {41: self.ffn(width)} | self.norm(42, width)
        if sizes.gates:
            weights |= {33: self.tensor(64 * width, 0.5, 0.8), 34: self.tensor(64 * width, 0, 0.5)}
        if sizes.smolgen:
            weights[35] = self.matrix(sizes.smolgen[2], 64 * 64)
        if sizes.moves_left:
            weights |= self.linear(31, width, sizes.moves_left[0]) | self.moves_left_layers()
        encoders = [self.encoder(width, sizes.qkv, sizes.smolgen) for _ in range(sizes.layers)]
        return weights | {ENCODERS: encoders, HEAD_COUNT: sizes.heads}

    def moves_left_layers(self):
        """The last bias keeps the output above its ReLU."""
        channels, hidden = self.sizes.moves_left
        return self.linear(13, 64 * channels, hidden) | self.linear(15, hidden, 1, bias=8)

    def value_layers(self, field):
        channels, hidden = self.sizes.value
        return self.linear(field, 64 * channels, hidden) | self.linear(field + 2, hidden, 3)

    def policy_layers(self, query, promotion, encoders, head_count):
        width, qk = self.sizes.policy_width, self.sizes.policy_qk
        head = self.linear(query, width, qk) | self.linear(query + 2, width, qk)
        if self.sizes.policy_layers:
            head[encoders] = [self.encoder(width, width, False) for _ in range(self.sizes.policy_layers)]
            head[head_count] = 3
        return head | {promotion: self.matrix(qk, 4)}

    def policy_embedding(self, field):
        return self.linear(field, self.sizes.width, self.sizes.policy_width)

    def single_policy(self):
        return self.policy_embedding(4) | self.policy_layers(17, 22, 21, 24)

    def single_heads(self):
        value = self.linear(29, self.sizes.width, self.sizes.value[0]) | self.value_layers(7)
        return self.single_policy() | value

    def policy_head(self, has_own_embedding=False):
        return self.policy_layers(3, 7, 8, 9) | (self.policy_embedding(1) if has_own_embedding else {})

    def value_head(self, bins=0):
        channels, hidden = self.sizes.value
        head = self.linear(1, self.sizes.width, channels) | self.value_layers(3)
        return head | (self.linear(7, hidden, 1) | self.linear(9, hidden, bins) if bins else {})

    def usual_heads(self):
        policies = self.policy_embedding(1) | {field: self.policy_head() for field in (3, 4, 5)}
        values = {1: self.value_head(), 2: self.value_head(32), 3: self.value_head(32)}
        return {POLICY_HEADS: policies, VALUE_HEADS: values}

    def unusual_heads(self):
        policies = self.policy_embedding(1) | {3: self.policy_head(True), 5: self.policy_head()}
        policies |= {6: self.policy_head(True), 7: [{1: b"mine", 2: self.policy_head()}]}
        values = {1: self.value_head(5), 3: self.value_head(), 4: [{1: b"other", 2: self.value_head(7)}]}
        return {POLICY_HEADS: policies, VALUE_HEADS: values}

    def convolution(self, inputs, outputs, area):
        """With a batch norm: its means, variances, scales and shifts."""
        places = range(inputs * outputs * area) if inputs == 112 else ()
        kernel = self.matrix(
            inputs * area, outputs, [at for at in places if at // area % 112 == RULE50_PLANE]
        )
        return {1: kernel, 3: self.tensor(outputs, 0, 0.4), 4: self.tensor(outputs, 1, 0.4)} | self.norm(
            5, outputs
        )

    def tower(self):
        width, squeezed = self.sizes.width, 6
        blocks = [
            {field: self.convolution(width, width, 9) for field in (1, 2)}
            | {3: self.linear(1, width, squeezed) | self.linear(3, squeezed, 2 * width)}
            for _ in range(self.sizes.layers)
        ]
        return {1: self.convolution(112, width, 9), BLOCKS: blocks}

    def resnet_heads(self):
        sizes = self.sizes
        value = {6: self.convolution(sizes.width, sizes.value[0], 1)} | self.value_layers(7)
        moves_left = {12: self.convolution(sizes.width, sizes.moves_left[0], 1)} | self.moves_left_layers()
        return self.single_policy() | value | moves_left


CURRENT = {NETWORK: 7, ACTIVATION: 1, SMOLGEN_ACTIVATION: SWISH, EMBEDDING: DENSE}
OLDER = {NETWORK: 6, ACTIVATION: 1, SMOLGEN_ACTIVATION: SWISH, FFN_ACTIVATION: SQUARED_RELU}
MAPPED = Sizes(position_code=0)
SEVERAL, SINGLE = (Maker.body, Maker.usual_heads), (Maker.body, Maker.single_heads)
RESNET = (Maker.tower, Maker.resnet_heads)

# The format's fields, the sizes and the parts.
KINDS = {
    "dense": (CURRENT, Sizes(), SEVERAL),
    "map": (OLDER | {EMBEDDING: MAP}, MAPPED, SINGLE),
    "resnet": ({NETWORK: 4, ACTIVATION: 1}, Sizes(width=16, policy_layers=1), RESNET),
    # lc0 repairs these three.
    "network-4": ({NETWORK: 4, ACTIVATION: 1}, MAPPED, SINGLE),
    "network-134": (
        CURRENT | {NETWORK: 134, ACTIVATION: 0, SMOLGEN_ACTIVATION: TANH, FFN_ACTIVATION: SELU},
        Sizes(policy_layers=1),
        (Maker.body, Maker.unusual_heads),
    ),
    "network-6": ({NETWORK: 6, ACTIVATION: 1, FFN_ACTIVATION: SIGMOID}, Sizes(gates=False), SEVERAL),
    "bare": (
        {NETWORK: 4, MOVES_LEFT: 0},
        replace(MAPPED, layers=3, qkv=16, gates=False, smolgen=(), policy_layers=2, moves_left=()),
        SINGLE,
    ),
    "t1-256": (
        OLDER,
        Sizes(10, 256, 256, 8, 1024, 0, True, (32, 256, 256), 256, 256, 0, (32, 128), (8, 128)),
        SINGLE,
    ),
    "bt4": (
        CURRENT,
        Sizes(15, 1024, 1024, 32, 1536, 512, True, (32, 256, 256), 1024, 1024, 0, (128, 128), (32, 128)),
        SEVERAL,
    ),
}


def shorten(tensor):
    tensor[3] = tensor[3][:-2]


# Each changes the format or the weights of the kind "dense".
FAULTS = {
    "position-tables": lambda maker, _, weights: weights[ENCODERS][1][1].update({11: maker.matrix(32, 225)}),
    "tower": lambda maker, _, weights: weights.update(maker.tower()),
    "convolutional-policy": lambda _, fields, __: fields.update({POLICY: 2}),
    "softmax": lambda _, fields, __: fields.update({FFN_ACTIVATION: 9}),
    "five-heads": lambda _, __, weights: weights.update({HEAD_COUNT: 5}),
    "no-head-count": lambda _, __, weights: weights.pop(HEAD_COUNT),
    "no-key": lambda _, __, weights: weights[ENCODERS][1][1].pop(3),
    "no-smolgen-in-a-layer": lambda _, __, weights: weights[ENCODERS][1][1].pop(9),
    "no-generator": lambda _, __, weights: weights.pop(35),
    "no-winner": lambda _, __, weights: weights[VALUE_HEADS].pop(1),
    "short-gate": lambda _, __, weights: shorten(weights[33]),
    "short-norm": lambda _, __, weights: shorten(weights[ENCODERS][0][5]),
    "short-promotion": lambda _, __, weights: shorten(weights[POLICY_HEADS][5][7]),
    "infinite": lambda _, __, weights: weights[37].update({2: math.inf}),
}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def encoded(message):
    parts = []
    for field, values in sorted(message.items()):
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, float):
                parts += [varint(8 * field + 5), struct.pack("<f", value)]
            elif isinstance(value, int):
                parts += [varint(8 * field), varint(value)]
            else:
                content = encoded(value) if isinstance(value, dict) else value
                parts += [varint(8 * field + 2), varint(len(content)), content]
    return b"".join(parts)


def write(kind, path):
    magic = varint(8 + 5) + struct.pack("<I", 0x1C0)
    own_fields, sizes, parts = KINDS.get(kind, KINDS["dense"])
    maker = Maker(kind, sizes)
    fields = {1: 1, 2: 2, POLICY: 3, 5: 2, MOVES_LEFT: 1} | own_fields
    weights = {field: value for part in parts for field, value in part(maker).items()}
    if kind in FAULTS:
        FAULTS[kind](maker, fields, weights)
    net = {3: {1: 0, 2: 30, 3: 0}, 4: {1: 1, 2: fields}, WEIGHTS: weights}
    path.write_bytes(gzip.compress(magic + encoded(net), compresslevel=0, mtime=0))


def fields_of(message):
    """Yield each field's number and its value: an integer, a float or bytes."""
    at = 0

    def next_varint():
        nonlocal at
        at += 1
        return message[at - 1] if message[at - 1] < 128 else message[at - 1] - 128 + 128 * next_varint()

    while at < len(message):
        field, wire_type = divmod(next_varint(), 8)
        if wire_type == 0:
            yield field, next_varint()
            continue
        size = 4 if wire_type == 5 else next_varint()
        at += size
        content = message[at - size : at]
        yield field, struct.unpack("<f", content)[0] if wire_type == 5 else content


def leaves_of(message, place="weights"):
    """Yield the place and content of each tensor, head count and name below a message."""
    fields = list(fields_of(message))
    if fields and isinstance(fields[0][1], float):
        yield place, dict(fields)
        return
    for index, (field, value) in enumerate(fields):
        below = f"{place}.{field}[{sum(earlier == field for earlier, _ in fields[:index])}]"
        if isinstance(value, int) or bytes(value[:64]).isalpha():
            yield below, value
        else:
            yield from leaves_of(value, below)


def is_same(leaf, other):
    """A tensor may move by float32's rounding of its limits, which is far less than a step of LINEAR16."""
    if not (isinstance(leaf, dict) and isinstance(other, dict)):
        return leaf == other
    return leaf[3] == other[3] and all(math.isclose(leaf[end], other[end], rel_tol=1e-6) for end in (1, 2))


def compare(paths):
    nets = (dict(fields_of(memoryview(gzip.decompress(path.read_bytes())))) for path in paths)
    first, second = (dict(leaves_of(net[WEIGHTS])) for net in nets)
    differing = [place for place in first | second if not is_same(first.get(place), second.get(place))]
    print(f"{len(differing)} of {len(first)} tensors, counts and names differ", *differing, sep="\n")
    return 1 if differing else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--write", nargs="+", choices=[*KINDS, *FAULTS], help="each as KIND.pb.gz")
    action.add_argument("--compare", nargs=2, type=Path, metavar="FILE", help="exit 1 if they differ")
    flags = parser.parse_args()
    for kind in flags.write or ():
        write(kind, Path(f"{kind}.pb.gz"))
    return compare(flags.compare) if flags.compare else 0


if __name__ == "__main__":
    sys.exit(main())
