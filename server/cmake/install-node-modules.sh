#!/bin/sh
# Makes node_modules match package-lock.json. Run it at the root of the source tree.
set -eu
cmp -s package-lock.json node_modules/.installed-lock.json && exit 0
"${NPM:-npm}" ci --ignore-scripts --no-audit --no-fund --loglevel=error
cp package-lock.json node_modules/.installed-lock.json
