#!/bin/sh
# The HTML report in a real browser.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require chromium chromedriver
/usr/bin/python3 -c 'import selenium' 2>/dev/null || skip "install Selenium (Debian: python3-selenium)"
need sides-coverage

step "sorting, links, keys and themes"
forge_device coverage "prof/$profile" -w 20
cp "$cache/sides-coverage/host.profraw" prof
printf 'void a(int *p)\n{\n    p[0] = 1;\n    p[1] = p[0] < 2;\n}\n' >'<b>odd #1.c'
printf 'line\n%.0s' $(seq 9) >gaps.c
printf 'SF:gaps.c\nDA:2,1\nDA:4,0\nDA:6,0\nDA:7,1\nDA:8,0\nend_of_record\n' >gaps.info
run 0 gpuprof report prof gaps.info "$cache/sides-coverage/host" --source '<b>odd #1.c' -f html -o written
mv written html
run 0 env HOME="$PWD" /usr/bin/python3 "$top/tests/cli/browse.py" html
