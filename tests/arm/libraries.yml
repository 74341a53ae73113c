# What the tests of tests/arm/run link, for ARM.
name: plyline-arm-libraries
channels:
  - conda-forge
  - nodefaults
dependencies:
  - fmt
  - libhwy
  - zlib
  - zstd
