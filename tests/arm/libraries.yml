# What the tests of tests/arm/run link, for ARM.
name: plyline-arm-libraries
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bzip2
  - fmt
  - icu
  - libarchive
  - libdeflate
  - libhwy
  # That of .pins/environment, whose protoc writes the code.
  - libprotobuf=7.35.1
  - openssl
  - zlib
  - zstd
