# shellcheck shell=bash
# Makes conda environments.

find_conda_tool() {
    local candidate
    for candidate in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda \
        ~/.local/bin/micromamba ~/micromamba/bin/micromamba ~/miniforge3/bin/mamba ~/miniconda3/bin/conda; do
        command -v -- "$candidate" && return
    done
    fail 2 "no conda tool found; install micromamba, mamba or conda, or point MAMBA_EXE at one"
}

# make_environment FILE FOLDER: does nothing if FOLDER was made from this FILE.
make_environment() {
    local file=$1 folder=$2 tool flags=()
    local stamp=$folder/.made-from.yml
    cmp -s -- "$file" "$stamp" && return
    tool=$(find_conda_tool)
    [[ ${tool##*/} == conda ]] || flags=(--yes)
    say "making the environment in $folder"
    # What an interrupted attempt left cannot be trusted.
    rm -rf -- "$folder"
    supervise "$tool" env create "${flags[@]}" --quiet --prefix "$folder" --file "$file" >&2 ||
        fail 1 "${tool##*/} could not make the environment of $file"
    cp -- "$file" "$stamp"
}
