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

# escape_spaces_for_gcc FOLDER: conda writes the environment's path into GCC's specs as it is, and there a
# space would split it into two arguments of the linker.
escape_spaces_for_gcc() {
    local folder=$1 specs text
    for specs in "$folder"/lib/gcc/*/*/specs; do
        [[ $folder == *' '* && -f $specs ]] || continue
        text=$(<"$specs")
        [[ $text == *"$folder"* ]] || continue
        printf '%s\n\n' "${text//"$folder"/"${folder// /\\ }"}" | write_file "$specs"
    done
}
