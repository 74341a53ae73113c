"""Leela's attention nets and their losses in plain PyTorch, written from the published mathematics.

It shares no code with plyline. It takes plyline's spelling of a net, with every size stated, and gives its
tensors plyline's names. make_attention_oracle.py and tests/bench/leela_attention_step.py use it.
"""

import math
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

ACTIVATIONS = {
    "mish": functional.mish,
    "relu": functional.relu,
    "none": lambda x: x,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "selu": functional.selu,
    "swish": functional.silu,
    "squared-relu": lambda x: x.relu().square(),
}


class Options(dict):
    """Those of "leela:KEY=VALUE,...". A list has slashes."""

    def __init__(self, net):
        super().__init__(option.split("=") for option in net.removeprefix("leela:").split(","))

    def size(self, key):
        return int(self[key])

    def is_on(self, key):
        return self.get(key) != "0"

    def by_head(self, key, names):
        sizes = [int(size) for size in self.get(key, "0").split("/")]
        return dict(zip(names, sizes * len(names) if len(sizes) == 1 else sizes, strict=True))


def reaches(start, end):
    """Whether a queen or a knight goes there on an empty board."""
    files, ranks = abs(start % 8 - end % 8), abs(start // 8 - end // 8)
    return start != end and (files == ranks or files * ranks in (0, 2))


def policy_places():
    """For each of the 1858 moves, its place among the head's 4288 logits."""
    plain = [64 * start + end for start in range(64) for end in range(64) if reaches(start, end)]
    pawn_steps = [(start, end) for start in range(8) for end in range(8) if abs(start - end) <= 1]
    return plain + [4096 + 24 * start + 3 * end + piece for start, end in pawn_steps for piece in range(3)]


class NormedLinear(nn.Linear):
    """It only holds the norm, since what comes between the two differs."""

    def __init__(self, inputs, outputs, epsilon):
        super().__init__(inputs, outputs)
        self.norm = nn.LayerNorm(outputs, epsilon)


@dataclass
class Style:
    """What the layers of one stack of encoders have in common."""

    alpha: float
    epsilon: float
    activation: object
    uses_sdpa: bool


class Ffn(nn.Module):
    def __init__(self, width, hidden, style):
        super().__init__()
        self.style = style
        self.hidden = nn.Linear(width, hidden)
        self.output = NormedLinear(hidden, width, style.epsilon)

    def forward(self, x):
        branch = self.output(self.style.activation(self.hidden(x)))
        return self.output.norm(x.add(branch, alpha=self.style.alpha))


class Smolgen(nn.Module):
    def __init__(self, options):
        super().__init__()
        channels, hidden = options.size("smolgen-channels"), options.size("smolgen-hidden")
        self.heads = options.size("heads")
        self.activation = ACTIVATIONS[options.get("smolgen-activation", "swish")]
        self.compress = nn.Linear(options.size("width"), channels, bias=False)
        self.hidden = NormedLinear(64 * channels, hidden, 1e-3)
        self.output = NormedLinear(hidden, self.heads * options.size("smolgen-generator"), 1e-3)

    def forward(self, x, generator):
        u = self.compress(x).flatten(1)
        u = self.hidden.norm(self.activation(self.hidden(u)))
        u = self.output.norm(self.activation(self.output(u)))
        return generator(u.unflatten(1, (self.heads, -1))).unflatten(2, (64, 64))


class Encoder(nn.Module):
    def __init__(self, options, prefix, width, style, smolgen=None):
        super().__init__()
        qkv = options.size(prefix + "qkv")
        self.heads, self.style, self.smolgen = options.size(prefix + "heads"), style, smolgen
        self.query, self.key, self.value = (nn.Linear(width, qkv) for _ in range(3))
        self.output = NormedLinear(qkv, width, style.epsilon)
        self.ffn = Ffn(width, options.size(prefix + "ffn"), style)

    def forward(self, x, generator=None):
        query, key, value = (
            layer(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        bias = self.smolgen(x, generator) if self.smolgen else None
        if self.style.uses_sdpa:
            mixed = functional.scaled_dot_product_attention(query, key, value, bias)
        else:
            logits = query / math.sqrt(query.shape[-1]) @ key.mT
            mixed = (logits if bias is None else logits + bias).softmax(-1) @ value
        branch = self.output(mixed.transpose(1, 2).flatten(2))
        return self.ffn(self.output.norm(x.add(branch, alpha=self.style.alpha)))


class Embedding(nn.Linear):
    def __init__(self, options, activation, style):
        width, is_dense = options.size("width"), options.get("embedding") != "map"
        super().__init__(112 + (options.size("position-code") if is_dense else 64), width)
        self.activation, self.is_dense, self.has_gates = activation, is_dense, options.is_on("gates")
        if is_dense:
            self.code = nn.Linear(64 * 12, 64 * options.size("position-code"))
            self.norm = nn.LayerNorm(width, 1e-3)
            self.ffn = Ffn(width, options.size("embedding-ffn"), style)
        else:
            moves = torch.tensor([[float(reaches(start, end)) for end in range(64)] for start in range(64)])
            self.register_buffer("map", moves - torch.eye(64))
        if self.has_gates:
            self.multiplying_gate = nn.ParameterDict({"weight": torch.ones(width, 64)})
            self.adding_gate = nn.ParameterDict({"weight": torch.zeros(width, 64)})

    def forward(self, planes):
        tokens = planes.mT
        if self.is_dense:
            code = self.code(tokens[:, :, :12].flatten(1)).unflatten(1, (64, -1))
        else:
            code = self.map.expand(len(tokens), 64, 64)
        x = self.activation(super().forward(torch.cat([tokens, code], 2)))
        x = self.norm(x) if self.is_dense else x
        if self.has_gates:
            x = x * self.multiplying_gate.weight.T + self.adding_gate.weight.T
        return self.ffn(x) if self.is_dense else x


class PolicyHead(nn.Module):
    def __init__(self, options, qk, style, embedding):
        super().__init__()
        width, layers = options.size("policy-width"), int(options.get("policy-layers", 0))
        self.embedding = embedding
        self.encoders = nn.Sequential(
            *(Encoder(options, "policy-layer-", width, style) for _ in range(layers))
        )
        self.query, self.key = nn.Linear(width, qk), nn.Linear(width, qk)
        self.promotion = nn.Linear(qk, 4, bias=False)
        self.register_buffer("places", torch.tensor(policy_places()))

    def forward(self, tokens):
        tokens = self.encoders(tokens)
        query, key = self.query(tokens), self.key(tokens)
        plain = query @ key.mT / math.sqrt(key.shape[-1])
        offsets = self.promotion(key[:, 56:])  # [sample][new piece's file][4]
        promotions = plain[:, 48:56, 56:, None] + (offsets[:, :, :3] + offsets[:, :, 3:])[:, None]
        return torch.cat([plain.flatten(1), promotions.flatten(1)], 1).index_select(1, self.places)


class Policy(nn.Module):
    def __init__(self, options, inputs, activation, style):
        super().__init__()
        self.activation, self.names = activation, options.get("policy-heads", "vanilla").split("/")
        width, has_own = options.size("policy-width"), options.by_head("policy-own-embedding", self.names)
        self.embedding = None if all(has_own.values()) else nn.Linear(inputs, width)
        for name, qk in options.by_head("policy-qk", self.names).items():
            embedding = nn.Linear(inputs, width) if has_own[name] else None
            self.add_module(name, PolicyHead(options, qk, style, embedding))

    def forward(self, x):
        shared = self.activation(self.embedding(x)) if self.embedding else None
        heads = {name: getattr(self, name) for name in self.names}
        return {
            name: head(self.activation(head.embedding(x)) if head.embedding else shared)
            for name, head in heads.items()
        }


class NormedConvolution(nn.Conv2d):
    def __init__(self, inputs, outputs, side):
        super().__init__(inputs, outputs, side, padding="same", bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, boards):
        return self.norm(super().forward(boards))


class Head(nn.Module):
    """Of value or moves left. It returns its output, its predicted error and its categorical logits."""

    def __init__(self, options, kind, outputs, activation, has_error=False, bins=0):
        super().__init__()
        channels, hidden = options.size(kind + "-channels"), options.size(kind + "-hidden")
        self.activation = activation
        self.embedding = nn.Linear(options.size("width"), channels) if "width" in options else None
        self.convolution = None if self.embedding else NormedConvolution(options.size("filters"), channels, 1)
        self.hidden = nn.Linear(64 * channels, hidden)
        self.output = nn.Linear(hidden, outputs)
        self.error = nn.Linear(hidden, 1) if has_error else None
        self.categorical = nn.Linear(hidden, bins) if bins else None

    def forward(self, x):
        squares = self.activation((self.embedding or self.convolution)(x))
        v = self.activation(self.hidden(squares.flatten(1)))
        error = self.error(v)[:, 0].sigmoid() if self.error else None
        return self.output(v), error, self.categorical(v) if self.categorical else None


class Transformer(nn.Module):
    def __init__(self, options, uses_sdpa):
        super().__init__()
        width, layers, has_smolgen = options.size("width"), options.size("layers"), options.is_on("smolgen")
        usual = options.get("activation", "mish")
        activation, in_ffn = ACTIVATIONS[usual], ACTIVATIONS[options.get("ffn-activation", usual)]
        epsilon = 1e-6 if options.get("embedding") == "map" else 1e-3
        style = Style((2 * layers) ** -0.25, epsilon, in_ffn, uses_sdpa)
        self.embedding = Embedding(options, activation, style)
        self.encoders = nn.ModuleList(
            Encoder(options, "", width, style, Smolgen(options) if has_smolgen else None)
            for _ in range(layers)
        )
        generator = nn.Linear(options.size("smolgen-generator"), 4096, bias=False) if has_smolgen else None
        self.smolgen = nn.ModuleDict({"generator": generator})
        self.policy = Policy(options, width, activation, Style(1, 1e-6, in_ffn, uses_sdpa))
        names = options.get("value-heads", "winner").split("/")
        errors, bins = options.by_head("value-error", names), options.by_head("value-bins", names)
        self.value = nn.ModuleDict(
            {name: Head(options, "value", 3, activation, errors[name], bins[name]) for name in names}
        )
        self.moves_left = Head(options, "moves-left", 1, activation) if options.is_on("moves-left") else None

    def forward(self, planes):
        x = self.embedding(planes)
        for encoder in self.encoders:
            x = encoder(x, self.smolgen.generator)
        plies = self.moves_left(x)[0][:, 0].relu() if self.moves_left else None
        return self.policy(x), {name: head(x) for name, head in self.value.items()}, plies


class Block(nn.Module):
    def __init__(self, filters, squeezed, activation):
        super().__init__()
        self.activation = activation
        self.first = NormedConvolution(filters, filters, 3)
        self.second = nn.Conv2d(filters, filters, 3, padding=1, bias=False)
        self.squeeze = nn.Linear(filters, squeezed, bias=False)
        self.excite = nn.Linear(squeezed, 2 * filters, bias=False)

    def forward(self, boards):
        branch = self.second(self.activation(self.first(boards)))
        excited = self.excite(self.activation(self.squeeze(branch.mean((2, 3)))))
        gate, shift = excited[..., None, None].chunk(2, 1)
        return self.activation(boards + gate.sigmoid() * branch + shift)


class ResNet(nn.Module):
    """With the attention policy."""

    def __init__(self, options, uses_sdpa):
        super().__init__()
        filters, squeezed = options.size("filters"), options.size("se-channels")
        self.activation = ACTIVATIONS[options.get("activation", "relu")]
        self.stem = NormedConvolution(112, filters, 3)
        self.blocks = nn.Sequential(
            *(Block(filters, squeezed, self.activation) for _ in range(options.size("blocks")))
        )
        self.policy = Policy(options, filters, functional.selu, Style(1, 1e-6, functional.selu, uses_sdpa))
        self.value = Head(options, "value", 3, self.activation)
        self.moves_left = Head(options, "moves-left", 1, self.activation)

    def forward(self, planes):
        boards = self.blocks(self.activation(self.stem(planes.unflatten(2, (8, 8)))))
        plies = self.moves_left(boards)[0][:, 0].relu()
        return self.policy(boards.flatten(2).mT), {"winner": self.value(boards)}, plies


def make_net(net, uses_sdpa=False):
    options = Options(net)
    return (Transformer if options.get("body") == "attention" else ResNet)(options, uses_sdpa)


@dataclass
class Batch:
    planes: torch.Tensor  # [sample][112][64]
    shares: torch.Tensor  # [sample][1858]
    is_illegal: torch.Tensor  # [sample][1858]
    result: torch.Tensor  # [sample][q, d], like the next two
    best: torch.Tensor
    short_term: torch.Tensor
    plies_left: torch.Tensor
    knows_plies_left: torch.Tensor


@dataclass
class Objective:
    """The fields have the names of train-step's flags."""

    policy_loss_weight: float = 1
    value_loss_weight: float = 1
    moves_left_loss_weight: float = 1
    q_ratio: float = 0.2
    soft_policy_loss_weight: float = 8
    soft_policy_temperature: float = 4
    optimistic_policy_loss_weight: float = 0.15
    q_loss_weight: float = 1
    st_loss_weight: float = 1
    value_error_loss_weight: float = 1
    categorical_value_loss_weight: float = 0.1


def predicted_q(logits):
    win, _, loss = logits.detach().softmax(1).unbind(1)
    return win - loss


def value_losses(head, target, objective):
    """Return the cross-entropy of win, draw and loss, and the weighted losses of the other two outputs."""
    (logits, error, categorical), (q, d) = head, target.unbind(1)
    others = 0
    if error is not None:
        missed = error - (predicted_q(logits) - q).square()
        others = objective.value_error_loss_weight * missed.square().mean()
    if categorical is not None:
        count = categorical.shape[1]
        bins = (count * (q + 1) / 2).floor().clamp(0, count - 1).long()
        others += objective.categorical_value_loss_weight * functional.cross_entropy(categorical, bins)
    return functional.cross_entropy(logits, torch.stack([(1 + q - d) / 2, d, (1 - q - d) / 2], 1)), others


def losses(net, batch, objective):
    """Return the unweighted losses of policy, value and moves left, and then the total."""
    policies, values, plies = net(batch.planes)

    def policy_losses(name, shares):
        return -(policies[name].masked_fill(batch.is_illegal, -1e4).log_softmax(1) * shares).sum(1)

    policy = policy_losses("vanilla", batch.shares).mean()
    total = objective.policy_loss_weight * policy
    if "soft" in policies:
        soft = batch.shares ** (1 / objective.soft_policy_temperature)
        total += objective.soft_policy_loss_weight * policy_losses("soft", soft / soft.sum(1, True)).mean()
    if "optimistic" in policies:
        logits, error, _ = values["st"]
        surprise = (batch.short_term[:, 0] - predicted_q(logits)) / (error.detach().sqrt() + 1e-5)
        weighted = (3 * (surprise - 2)).sigmoid() * policy_losses("optimistic", batch.shares)
        total += objective.optimistic_policy_loss_weight * weighted.mean()

    value, others = value_losses(
        values["winner"], batch.result.lerp(batch.best, objective.q_ratio), objective
    )
    total += objective.value_loss_weight * value + others
    for name, weight, target in (
        ("q", objective.q_loss_weight, batch.best),
        ("st", objective.st_loss_weight, batch.short_term),
    ):
        if name in values:
            outcome, others = value_losses(values[name], target, objective)
            total += weight * outcome + others

    moves_left = torch.zeros_like(total)
    if plies is not None:
        each = functional.huber_loss(plies / 20, batch.plies_left / 20, reduction="none", delta=0.5)
        moves_left = (each * batch.knows_plies_left).mean()
    return policy, value, moves_left, total + objective.moves_left_loss_weight * moves_left
