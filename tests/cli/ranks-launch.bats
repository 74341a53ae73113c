#!/usr/bin/env bats
# Data-parallel train-step: how the ranks are started, where they meet, and what is refused.
# shellcheck disable=SC2030,SC2031,SC2154  # The variables are those of ranks.bash, and each test has its own copy.

load common
load training
load ranks

# shard_under VARIABLE=VALUE...: the shard that batch-stream takes from that environment, or nothing.
shard_under() {
    env -i PATH="$PATH" "$@" "${STREAM[@]}" "$GAMES" --batches 1 -o stream 2>&1 | sed -n 's/.*shard \([0-9/]*\).*/\1/p'
}

@test "each launcher's variables make ranks, and an allocation or a job array alone does not" {
    allocation=(SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=8 SLURM_ARRAY_TASK_ID=3)
    step=("${allocation[@]}" SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_STEP_NUM_NODES=2)
    [[ $(shard_under "${step[@]}") == 5/8 ]]
    [[ $(shard_under "${step[@]}" RANK=1 WORLD_SIZE=2) == 1/2 ]]
    [[ $(shard_under "${step[@]}" OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3) == 2/3 ]]
    [[ $(shard_under "${step[@]}" PMI_RANK=3 PMI_SIZE=4 MPI_LOCALRANKID=1) == 3/4 ]]
    [[ -z $(shard_under "${step[@]}" WORLD_SIZE=1)$(shard_under "${step[@]}" SLURM_PTY_PORT=4000) ]]
    "${STREAM[@]}" "$GAMES" --batches 1 -o whole
    cmp stream whole
    env -u WORLD_SIZE "${allocation[@]}" "${TRAIN[@]}" --run run --steps 1 whole
    run -0 env WORLD_SIZE=2 "${TRAIN[@]}" --run alone --steps 1 whole
    [[ $output == *"WORLD_SIZE is set and RANK is not, so this process trains alone"* ]]

    fails_with 2 'on several machines, so name' env -u WORLD_SIZE "${step[@]}" "${TRAIN[@]}" --run run
    fails_with 2 "RANK is '2', not a number from 0 to 1" env RANK=2 WORLD_SIZE=2 "${TRAIN[@]}" --run run
    for shard in 2/2 1 1/0 a/2 0/1/2; do
        fails_with 2 --shard "${STREAM[@]}" "$GAMES" --shard $shard
    done
}

@test "on one machine no store listens, and Gloo on loopback alone, whatever MASTER_ADDR torchrun has set" {
    LOCAL_WORLD_SIZE=2 MASTER_ADDR=0.0.0.0 MASTER_PORT=$(free_port) start_ranks 2 --run run --steps 1G --log-every 1
    eventually has_reached run 1
    addresses=$(ss -Hlntup | grep -E "pid=(${ranks[0]}|${ranks[1]})," | awk '{ print $5 }')
    echo "$addresses"
    [[ $(grep -c '^127\.0\.0\.1:' <<<"$addresses") == 2 && $(wc -l <<<"$addresses") == 2 && ! -e run/.ranks ]]
}

@test "on one machine the ranks meet in a private folder, and what a killed meeting left there hinders no other" {
    start_rank 0 3 --run run --steps 1
    start_rank 1 3 --run run --steps 1
    eventually test -S run/.ranks/1
    [[ $(stat -c %a run/.ranks) == 700 && $(ss -Hlntup) != *"pid=${ranks[0]},"* ]]
    fails_with 1 'two processes are rank 0' env RANK=0 WORLD_SIZE=3 "${TRAIN[@]}" --run run
    kill -KILL "${ranks[0]}"
    rank_ends 1 1 'rank 0 has ended before all had come'

    start_rank 1 2 --run run --steps 1
    start_rank 0 2 --run run --steps 1
    ranks_end 0
}

@test "a rank that comes twice is refused, and a signal ends a meeting" {
    start_rank 0 3 --run run
    start_rank 1 3 --run run
    eventually test -S run/.ranks/1
    fails_with 1 'two processes are rank 1' env RANK=1 WORLD_SIZE=3 "${TRAIN[@]}" --run run
    rank_ends 0 1 'two processes are rank 1'
    rank_ends 1 1 'rank 0 has ended'

    start_rank 0 2 --run run
    eventually test -S run/.ranks/0
    kill -TERM "${ranks[0]}"
    rank_ends 0 143
    [[ ! -e run ]]
}

@test "ranks without a shared folder take the run's flags and state from rank 0" {
    flags=(--run run --rendezvous "127.0.0.1:$(free_port)")
    train_ranks 2 "${flags[@]}" --steps 6 --lr 0.01 --more-steps 3
    train_ranks 2 --run unbroken --steps 6 --lr 0.01
    TRAIN=(train-step)
    start_rank 0 2 "${flags[@]}"
    mkdir elsewhere
    TRAIN=(env -C elsewhere train-step)
    start_rank 1 2 "${flags[@]}"
    ranks_end 0
    holds "$(distance '.*' run unbroken) == 0"
    rmdir elsewhere
}

@test "a rank that never comes is named, and a stranger at the port changes nothing" {
    start_rank 0 3 --run run --join-timeout 2
    start_rank 1 2 --run other --join-timeout 2
    rank_ends 0 1 'ranks 1, 2 did not come within 2'
    rank_ends 1 1 'found no rank 0'
    [[ ! -e run && ! -e other ]]

    port=$(free_port)
    start_rank 0 2 --run run --steps 1 --rendezvous "127.0.0.1:$port"
    start_rank 1 2 --run other --steps 1 --rendezvous "127.0.0.1:$port"
    rank_ends 1 1 'has another --run'
    exec 4<>"/dev/tcp/127.0.0.1/$port"
    printf 'GET / HTTP/1.0\r\n' >"/dev/tcp/127.0.0.1/$port"
    start_rank 1 2 --run run --steps 1 --rendezvous "127.0.0.1:$port"
    ranks_end 0
}

@test "ranks that do not go together are refused, and the run is not made" {
    start_rank 0 2 --run run --lr 0.1
    start_rank 1 2 --run run --lr 0.2
    ranks_end 2 'from rank 0 to rank 1 these differ: --lr: 0.1 -> 0.2'
    start_rank 0 2 --run run
    start_rank 1 3 --run run
    ranks_end 1 'rank 1 counts 3 ranks, and rank 0 counts 2'
    start_ranks 2 --run run --listen
    ranks_end 2 '--listen cannot go with 2 ranks'
    start_ranks 2 --run run --net tinychess
    ranks_end 2 'tinychess learns by self-play, which cannot be shared'
    start_ranks 2 --run run --init missing
    ranks_end 1 missing

    STREAM+=(--shard 0/1)
    start_ranks 2 --run run
    ranks_end 1 'ranks 0 and 1 read the same stream'
    start_rank 0 2 --run run
    STREAM+=(--batch-size 128)
    start_rank 1 2 --run run
    ranks_end 1 'rank 1 has batches of 128 samples, and rank 0 of 256'
    [[ ! -e run ]]
}

@test "the Slurm example trains on two nodes, and the same job continues" {
    for step in 2 4; do
        run -0 env -u WORLD_SIZE PATH="$ROOT/tests/cli/mocks:$PATH" SLURMD_NODENAME=127.0.0.1 SLURM_JOB_ID=$$ \
            SLURM_NTASKS=2 SLURM_PROCID=0 NET="$NET" "$ROOT/examples/8-slurm-job" "$GAMES" --more-steps 2 --threads 1
        [[ $output == *'sending shard 1/2'* && $(field node0/runs/slurm samples) == $((step * 2 * 16384)) ]]
    done
    rmdir node1
}

@test "the ssh example takes a shard from each host, and resumes without discarding" {
    data="it's \$data.binpack"
    for host in north south; do
        mkdir $host
        cp "$GAMES" "$host/$data"
    done
    for steps in 2 4; do
        run -0 env PATH="$ROOT/tests/cli/mocks:$PATH" NET="$NET" STEPS=$steps \
            "$ROOT/examples/9-producers-over-ssh" "$data" north south
    done
    [[ $output == *'checksummed frames'* && $output != *discarding* && $output != *warning* ]]
    STREAM=(batch-stream --net "$NET")
    TRAIN=(train-step --net "$NET")
    train_ranks 2 --run direct --steps 4
    holds "$(distance '.*' runs/over-ssh direct) == 0"
}
