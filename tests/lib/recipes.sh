# shellcheck shell=sh
# How the programs that CUDA tests `need` are built.
