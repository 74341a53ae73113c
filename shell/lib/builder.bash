# shellcheck shell=bash
# easy-train: runs --after-export for one net after another, while training and games go on.

build_process=''
net_in_build=''
has_build_failed=false

is_building() {
    [[ -n $build_process ]]
}

close_build() {
    local status=0 cause name=${net_in_build#"$training"/}
    wait "$build_process" || status=$?
    build_process=''
    if finish_build "$net_in_build" $status "$training"/run_*/*.build/stam[p]; then
        say "built the engine of $name"
    else
        has_build_failed=true
        give_up_testing "cannot build the engine of $name: $cause"
    fi
}

tend_builder() {
    local net
    if is_building && ! is_running "$build_process"; then
        close_build
    fi
    ! is_building && ! $has_build_failed || return 0
    for net in "$training"/$NET_FILES; do
        needs_build "$net" || continue
        start_build "$net"
        build_process=$! net_in_build=$net
        return
    done
}
