#!/usr/bin/env bats
# Attention nets that lc0_files.py writes, in net-eval and ckpt-export, and in lc0 if PLYLINE_LC0 names it.

load common

KINDS=(dense map resnet network-4 network-134 network-6 bare)
ANSWERS=$OWN_DATA/nets/attention

lc0_files() {
    python3 "$ROOT/tests/cli/lc0_files.py" "$@"
}

same_as_lc0() {
    echo "same_as_lc0 $*"
    python3 "$ROOT/tests/cli/same_as_lc0.py" --within 1e-4 "$@"
}

@test "each kind of attention net gives lc0's stored answers" {
    lc0_files --write "${KINDS[@]}"
    for kind in "${KINDS[@]}"; do
        same_as_lc0 --answers "$ANSWERS/$kind.jsonl" "$kind.pb.gz"
    done
}

@test "so does a net of T1's size, which is wide enough for the CPU's own kernels" {
    lc0_files --write t1-256
    same_as_lc0 --answers "$ANSWERS/t1-256.jsonl" t1-256.pb.gz
}

@test "so do the other policy and value heads" {
    lc0_files --write dense network-134
    for choice in dense,optimistic,q dense,soft,st network-134,opponent,st; do
        IFS=, read -r kind policy value <<<"$choice"
        same_as_lc0 --answers "$ANSWERS/$choice.jsonl" --policy-head "$policy" --value-head "$value" "$kind.pb.gz"
    done
    fails_with 2 'only the value heads winner, st, named-other' net-eval --value-head q network-134.pb.gz <<<startpos
}

@test "reading and writing an attention net keeps its shape and every weight" {
    lc0_files --write "${KINDS[@]}"
    echo startpos >position
    for kind in "${KINDS[@]}"; do
        ckpt-export "$kind.pb.gz" -o "$kind-copy.pb.gz" --positions position
        lc0_files --compare "$kind.pb.gz" "$kind-copy.pb.gz"
        [[ $(net-eval --shape "$kind-copy.pb.gz") == "$(net-eval --shape "$kind.pb.gz")" ]]
    done
    run -1 lc0_files --compare map.pb.gz network-4.pb.gz
}

@test "a damaged attention net, or one with a part that is not supported, is refused by name" {
    declare -A causes=(
        [position-tables]='it has relative position tables'
        [tower]='this lc0 net has both residual blocks and an attention body'
        [convolutional-policy]='this lc0 net has an attention body with a convolutional policy'
        [softmax]='the activation of its FFN is number 9'
        [five-heads]='damaged: its 5 attention heads do not divide'
        [no-head-count]='damaged: its 0 attention heads do not divide'
        [no-key]='layer encoders.1.key has 0 weights'
        [no-smolgen-in-a-layer]='layer encoders.1.smolgen.compress has 0 weights'
        [no-generator]='layer smolgen.generator has 0 weights'
        [no-winner]='layer value.winner.embedding has 0 weights'
        [short-gate]='layer embedding.multiplying_gate has 2,047 weights'
        [short-norm]='layer encoders.0.ffn.output has 31 scales'
        [short-promotion]='layer policy.soft.promotion has 79 weights'
        [infinite]='a weight is infinite'
    )
    lc0_files --write dense "${!causes[@]}"
    gzip -d <dense.pb.gz >dense.pb
    head -c 500000 dense.pb | gzip -1 >cut.pb.gz
    causes[cut]=truncated
    for fault in "${!causes[@]}"; do
        fails_with 1 "$fault.pb.gz: ${causes[$fault]}" net-eval "$fault.pb.gz" <<<startpos
        fails_with 1 "$fault.pb.gz: ${causes[$fault]}" ckpt-export "$fault.pb.gz" -o out.pb.gz
    done
    [[ ! -e out.pb.gz ]]
}

@test "a real lc0 gives the same answers for our copy of each kind" {
    need_lc0
    lc0_files --write "${KINDS[@]}"
    for kind in "${KINDS[@]}"; do
        ckpt-export "$kind.pb.gz" -o "$kind-copy.pb.gz"
        same_as_lc0 --lc0 "$PLYLINE_LC0" --few --fill fen_only --save copy.jsonl "$kind-copy.pb.gz"
        same_as_lc0 --answers copy.jsonl "$kind.pb.gz"
    done
}
