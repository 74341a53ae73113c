# The cross compiler of tests/arm/run, for this machine.
name: plyline-arm-compiler
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-aarch64=14
