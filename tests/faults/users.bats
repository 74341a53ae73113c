#!/usr/bin/env bats
# Another user of the machine, and a net from a stranger.
# shellcheck disable=SC2030,SC2031  # Each test has its own list of started processes.

load faults

OTHER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
# That user cannot reach a Python in our home folder.
OTHERS_PYTHON=("${OTHER[@]}" env PATH=/usr/local/bin:/usr/bin:/bin python3)

# Paths are relative from here on, since the folders above this one are private.
need_other_user() {
    "${OTHER[@]}" true || skip "only root can start a process as another user"
    if ! "${OTHER[@]}" "$BUILD/bin/train-ctl" --version || ! "${OTHERS_PYTHON[@]}" --version; then
        skip "another user cannot run this build, or Python"
    fi
    umask 022
    chmod 755 .
    cp "$GAMES" games.binpack
}

# is_hung_up_on ADDRESS: the other user connects, without our tools' own check of whom they talk to, and gets
# the end of the connection where we would get a welcome, an answer or a ring. "@" stands for a zero byte.
is_hung_up_on() {
    "${OTHERS_PYTHON[@]}" - "$1" <<'PYTHON'
import socket, sys
client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
client.settimeout(600)
client.connect(sys.argv[1].replace("@", "\0"))
assert socket.recv_fds(client, 4096, 4)[:2] == (b"", [])
PYTHON
}

@test "another user can neither steer a run nor feed it, even if its sockets are opened to all" {
    local command
    need_other_user
    "${TRAIN[@]}" --run a --listen --batch-size 16 --steps 1G 3>&- &
    trainer=$!
    started+=("$trainer")
    train-ctl a status --patience 10m
    batch-stream --to a --batches 2 games.binpack
    [[ $(stat -c %a a/{lock,control.sock,streams.sock} | uniq) == 600 ]]
    for mode in 600 666; do
        chmod "$mode" a/*.sock
        for command in stop pause save 'set lr 0'; do
            # shellcheck disable=SC2086  # A command may have several words.
            fails_with 1 'Permission denied' "${OTHER[@]}" train-ctl a $command
        done
        fails_with 1 'Permission denied' "${OTHER[@]}" batch-stream --to a --seed 2 games.binpack
    done
    is_hung_up_on a/control.sock
    is_hung_up_on a/streams.sock
    fails_with 1 'Permission denied' "${OTHER[@]}" "${TRAIN[@]}" --run a --steps 0
    train-ctl a stop --json | jq -e '.step == 2 and .lr_factor == 1 and .state == "stopped"'
}

@test "another user can neither open a ring nor be granted one" {
    need_other_user
    mkfifo pipe
    "${STREAM[@]}" games.binpack >pipe 3>&- &
    producer=$!
    started+=("$producer")
    # A relay takes no ring, so this producer's offer of one stands.
    cat pipe >/dev/null 3>&- &
    address=@plyline-pipe-$(stat -c %d-%i pipe)
    eventually grep -q "$address\$" /proc/net/unix
    is_hung_up_on "$address"
    kill "$producer"

    start_endless a
    eventually grep -q 'shared-memory ring' trainer.log
    mapping=$(awk '/plyline-ring/ { print $1; exit }' "/proc/$trainer/maps")
    for path in "$(find "/proc/$trainer/fd" -lname '*plyline-ring*' | head -n 1)" "/proc/$trainer/map_files/$mapping"; do
        [[ -L $path ]]
        run -1 "${OTHER[@]}" head -c 1 "$path"
        [[ $output == *'Permission denied'* ]]
    done
}

@test "a pipe between two users stays on frames" {
    need_other_user
    "${OTHER[@]}" "${STREAM[@]}" games.binpack | "${TRAIN[@]}" --run a --steps 50 2>log
    grep 'checksummed frames' log
    run ! grep 'shared-memory' log
}

@test "a PyTorch file that calls a function is refused, and the function is not called" {
    python3 - "$OWN_DATA/pytorch" <<'PYTHON'
import io, os, pickle, sys, zipfile

class Call:
    def __reduce__(self):
        return os.mkdir, ("called",)

call = pickle.dumps({"state_dict": Call()}, 2)
with zipfile.ZipFile(sys.argv[1] + "/nested.pt") as real, zipfile.ZipFile("zipped.pt", "w") as copy:
    for name in real.namelist():
        copy.writestr(name, call if name.endswith("data.pkl") else real.read(name))
with open(sys.argv[1] + "/legacy.pt", "rb") as real, open("legacy.pt", "wb") as copy:
    for _ in range(3):
        pickle.dump(pickle.load(real), copy, 2)
    copy.write(call + pickle.dumps([], 2))

# Python does call it.
pickle.loads(call)
os.rmdir("called")
PYTHON
    for file in zipped.pt legacy.pt; do
        fails_with 1 "$file" ckpt-export "$file" --net sf15.1 -o a.nnue
        fails_with 1 "$file" net-eval "$file" --net sf15.1 </dev/null
    done
    fails_with 1 zipped.pt train-step --net sf15.1:hidden=32 --init zipped.pt --run a --steps 0
    [[ ! -e called ]]
}

@test "no tool is linked to a loader of libtorch's that could run code, and those that only load nets can only spawn their helper" {
    local tool imports
    for tool in ckpt-export net-eval net-uci leela-infer train-step self-play deal-match; do
        imports=$(nm --dynamic --undefined-only --demangle "$BUILD/bin/$tool")
        [[ $imports == *' U '* ]]
        run -1 grep -E 'torch::(jit|load|pickle_load|serialize)| (system|popen)@' <<<"$imports"
        [[ $tool != ckpt-export && $tool != net-* ]] || run -1 grep -E ' (exec[lv]|fork|posix_spawnp|dlopen)' <<<"$imports"
        [[ $tool != leela-infer ]] || run -1 grep -E ' (exec[lv]|fork|posix_spawn|dlopen)' <<<"$imports"
    done
}
