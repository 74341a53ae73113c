# Everything that builds and tests plyline. shell/setup makes this environment in .env/, with the versions
# that .pins/ names. Run .ci/pin after a change here.
name: plyline
channels:
  - conda-forge
  - nodefaults
dependencies:
  # nvcc 13 accepts gcc up to 15, and libtorch needs a recent libstdc++.
  - gxx_linux-64=14
  - cmake>=3.25
  - ninja
  - ccache
  - libtorch=2.14.*=cpu_mkl*
  - bzip2
  - cxxopts
  - fmt
  - ftxui=6
  - icu
  - libabseil
  - libarchive
  - libboost-headers
  - libdeflate
  - libhwy
  - libprotobuf
  - nlohmann_json
  - openssl
  - xxhash
  - zlib
  - zstd
  - go-md2man
  - bats-core
  - gtest
  - jq
