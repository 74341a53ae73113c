# The linters, pinned because each release formats and warns a little differently.
name: plyline-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22
  - clang-tools=22
  - mypy
  - ruff
  - shellcheck
