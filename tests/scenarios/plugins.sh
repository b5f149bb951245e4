#!/bin/sh
# The runtime under a plugin that is opened privately, and closed again.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need hosts apps
use_device
host=$cache/hosts/plugin-host

for plugin in shared.so "static.$device.so"; do
    step "$plugin, loaded late"
    launches 1 "$host" "$apps/$plugin" 1 lp
    launches 6 "$host" "$apps/$plugin" 3 ll

    step "$plugin, launching from its constructor"
    launches 6 PLUGIN_STEPS=l "$host" "$apps/$plugin" 3 l
done

step "launching from a constructor that runs before the library's own"
run 0 env PLUGIN_STEPS=llp LD_PRELOAD="$shim:$apps/shared.so" true
expect_silence
expect_launches 2
