# shellcheck shell=bash
# Packs the libraries that plyline needs beside libtorch, for a machine that has PyTorch and no network.

readonly PACKED_PACKAGES=(bzip2 cxxopts fmt ftxui gtest icu libabseil libarchive libdeflate libhwy libprotobuf libzlib
    nlohmann_json openssl xxhash zlib zstd)

# files_of_package NAME: its headers, libraries, CMake files and protoc, as paths within the environment.
files_of_package() {
    "$ENVIRONMENT/bin/jq" -r '.files[]' "$ENVIRONMENT/conda-meta/$1"-[0-9]*.json | grep -E '^(include/|lib/|share/cmake/|bin/protoc)'
}

# Boost is large, so only those of its parts that our includes lead to.
used_boost_files() {
    grep -rh '^#include <boost/' "$ROOT/lib" | "$COMPILER" -std=c++20 -M -x c++ -I "$ENVIRONMENT/include" - |
        grep -oE 'include/boost/[^/ ]+' | sort -u
}

# copy_needed_libraries FOLDER: adds to it what its libraries load from the environment. That includes the C++
# library, since the system's may be too old for them.
copy_needed_libraries() {
    local library
    while read -r library; do
        [[ -e $1/$library || ! -e $ENVIRONMENT/lib/$library ]] || cp -L -- "$ENVIRONMENT/lib/$library" "$1"
    done < <(LD_LIBRARY_PATH=$ENVIRONMENT/lib ldd "$1"/*.so | awk '$2 == "=>" { print $1 }')
    ln -s libstdc++.so.6 "$1/libstdc++.so"
    "${COMPILER%g++}strip" --strip-unneeded "$1/libstdc++.so.6"
}

# make_pack FILE
make_pack() {
    local folder=$BUILD/packing package
    rm -rf -- "$folder"
    mkdir -p -- "$folder"
    {
        used_boost_files
        for package in "${PACKED_PACKAGES[@]}"; do
            files_of_package "$package"
        done
    } | tar -C "$ENVIRONMENT" -c -T - | tar -C "$folder" -x
    copy_needed_libraries "$folder/lib"
    supervise tar -C "$folder" -czf "$1.part" .
    put_in_place "$1"
    rm -rf -- "$folder"
}
