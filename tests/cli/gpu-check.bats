#!/usr/bin/env bats
# shell/gpu-check: its verdicts, with stand-ins for the driver and the GPU's tests, and a rehearsal on the CPU.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p stand-ins 'my build/tests'
    ln -s "$BUILD/bin" 'my build'
    stand_in stand-ins/nvidia-smi 'echo Stand-in'
}

stand_in() {
    printf '#!/bin/bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# tests_print TEXT: every test program does.
tests_print() {
    local folder
    for folder in "$ROOT"/tests/unit/*; do
        stand_in "my build/tests/${folder##*/}_tests" "printf '$1'"
    done
}

gpu_check() {
    env -u CUDA_VISIBLE_DEVICES PATH="$PWD/stand-ins:$PATH" PLYLINE_BUILD='my build' "$ROOT/shell/gpu-check" --no-build "$@"
}

@test "without a GPU it says so, and a wrong argument is named" {
    stand_in stand-ins/nvidia-smi 'exit 9'
    fails_with 2 "there is no GPU" gpu_check
    fails_with 2 "'sped'" gpu_check sped
    fails_with 2 "--seconds must be" gpu_check --seconds=soon
}

@test "a test that skips is a failure, and so is a program that runs none" {
    tests_print '[       OK ] Cuda/A.B (1 ms)\n'
    run -0 gpu_check tests ranks
    [[ $output == *"cuda_tests"*"1 tests"*"only one GPU"*" 0 failed, 1 not run" ]]
    tests_print '[       OK ] Cuda/A.B (1 ms)\n[  SKIPPED ] Cuda/A.C (0 ms)\n'
    run -1 gpu_check tests
    [[ $output == *"1 tests were skipped"* ]]
    tests_print ''
    run -1 gpu_check tests
    [[ $output == *"no test for a GPU"* ]]
}

@test "a finding of compute-sanitizer is a failure, though the tests pass" {
    tests_print '[       OK ] Cuda/A.B (1 ms)\n'
    # shellcheck disable=SC2016  # The stand-in expands these.
    stand_in stand-ins/compute-sanitizer '"${@:5}"; [[ $2 != initcheck ]] || exit $4'
    run -1 gpu_check sanitizer
    [[ $output == *"ok "*memcheck*FAILED*initcheck*"ok "*synccheck* ]]
}

@test "a compute-sanitizer that refuses the GPU is no failure" {
    stand_in stand-ins/compute-sanitizer 'echo "========= Error: Device not supported. Please refer to the manual"; exit 1'
    run -0 gpu_check sanitizer
    [[ $output == *"not run "*memcheck*"refuses this GPU: Device not supported"*"0 passed, 0 failed, 3 not run" ]]
}

@test "checks that hang end within --max-time, which names those left and packs the logs" {
    local program
    tests_print ''
    for program in 'my build'/tests/*; do
        stand_in "$program" 'echo waiting for the GPU; exec sleep 1000'
    done
    run -1 gpu_check --max-time 12 --seconds 1 --logs logs.tar.gz tests checkpoints
    [[ $output == *"not run "*"checkpoint of tinychess"*"no time was left"*" not run"* ]]
    [[ $output == *FAILED*"not finished after 4 s"* || $output == *"no check fitted"* ]]
    tar -xOf logs.tar.gz logs/summary.txt | grep -q 'checkpoint of tinychess'
    fails_with 2 "--max-time must be" gpu_check --max-time soon
}

@test "a stopped check still gives the summary and the logs, and names what did not run" {
    tests_print ''
    stand_in 'my build/tests/cuda_tests' "echo waiting for the GPU; echo >'$PWD/started'; exec sleep 1000"
    mkfifo started
    env PATH="$PWD/stand-ins:$PATH" PLYLINE_BUILD='my build' "$ROOT/shell/gpu-check" --no-build --logs logs.tgz tests speed \
        >said 3>&- &
    local script=$! status=0
    read -r <started
    kill $script
    wait $script || status=$?
    [[ $status == 143 && $(<said) == *"not run "*cuda_tests*"sf19, with threats"*"the script ended before it"*" not run" ]]
    tar -tf logs.tgz logs/cuda-tests.log
}

@test "a rehearsal moves every family's checkpoint, and says that no GPU ran" {
    run -0 gpu_check --rehearse checkpoints
    [[ $(grep -c '^ok  *checkpoint of' <<<"$output") == 5 && $output == *"nothing about a GPU"* ]]
}
