# shellcheck shell=sh disable=SC2034
# For tests of the wheel: . "${0%/*}/../lib/python.sh"

# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"

project=$top/tests/programs/python
PATH=${GPUPROF_TEST_PYTHON:+$GPUPROF_TEST_PYTHON/bin:}$PATH
export GPUPROF_CACHE="$scratch/cache" ARCHITECTURE="${architectures#sm_}"

if [ "${GPUPROF_TEST_PACK:-}" != run ] && [ -e "$cache/wheel.done" ]; then
    [ -z "$(cd "$top" && find src python scripts docs/python.md -type f -newer "$cache/wheel.done")" ] ||
        rm -f "$cache/wheel.done"
fi

# A GPU machine's Python may have no pip, so one goes with the wheel.
build_wheel() {
    require micromamba python3
    GPUPROF_BUILD=$build "$top/scripts/wheel" .
    cp "$top/docs/python.md" .
    cp "$(python3 -c 'import ensurepip; print(ensurepip.__path__[0])')"/_bundled/pip-*.whl .
}

# new_environment MODULE...: one that has those packages of python3's, and nothing of this build.
new_environment() {
    for module; do
        python3 -c "import importlib.util as u; exit(not u.find_spec('$module'))" 2>/dev/null ||
            skip "python3 lacks $module; GPUPROF_TEST_PYTHON names an environment that has it"
    done
    python3 -m venv --without-pip "$scratch/env"
    python3 -c 'import sys; print("import site;", *(f"site.addsitedir({p!r});" for p in sys.path if p.endswith("-packages")))' \
        >"$(echo "$scratch"/env/lib/python3*/site-packages)/outer.pth"
    PATH=$scratch/env/bin:$(echo "$PATH" | tr : '\n' | grep -vxF "$build/bin" | paste -sd:)
    for tool in pytest coverage; do
        printf '#!/bin/sh\nexec python -m %s "$@"\n' $tool >"$scratch/env/bin/$tool"
    done
    printf '#!/bin/sh\nexec python %s/pip --disable-pip-version-check "$@"\n' "$(echo "$cache"/wheel/pip-*.whl)" >"$scratch/env/bin/pip"
    chmod +x "$scratch/env/bin/pytest" "$scratch/env/bin/coverage" "$scratch/env/bin/pip"
    export PIP_NO_INDEX=1
}

install_wheel() {
    run 0 pip install "$cache"/wheel/gpuprof-*.whl
}

# counted OPTION... COMMAND...
counted() {
    run 0 gpuprof-exec --coverage -o prof "$@"
    expect_no_line "$err" '^gpuprof:'
}

# expect_stated_counts SOURCE [OPTION]...: gpuprof report gives each "runs N" of the file, from prof/.
expect_stated_counts() {
    stated_source=$1
    shift
    run 0 gpuprof report --format lcov "$@" prof
    sed -n "\\|^SF:.*${stated_source##*/}\$|,/^end/s/^DA://p" "$out" >"$scratch/counted"
    grep -nE '(#|//) runs [0-9]' "$stated_source" | sed 's/:.* runs \([0-9]*\).*/,\1/' >"$scratch/stated"
    [ -s "$scratch/stated" ] || fail "$stated_source states no counts"
    expect_equal "$(grep -vxFf "$scratch/counted" "$scratch/stated" | paste -sd' ')" "" \
        "what $(paste -sd' ' "$scratch/counted") lacks"
}

# expect_missed SOURCE: coverage.py's data here misses exactly the lines and branches that it states.
expect_missed() {
    run 0 coverage json -o report.json
    run 0 python "$project/check_report.py" report.json "$1"
}
