#!/usr/bin/env bash
# Builds the Dockerfile with buildah, and runs the image. Needs root, buildah, debootstrap, curl and jq.
#
# It pulls nothing: the two base images are stand-ins, made of Debian's packages and this machine's Rust.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch="$(mktemp -d)"
chmod 755 "$scratch"
trap 'kill $(jobs -p) 2> /dev/null; wait; rm -rf --one-file-system "$scratch"' EXIT
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker
buildah=(buildah --storage-driver vfs --root "$scratch/images" --runroot "$scratch/run")

stand_in() {
  local container
  container="$("${buildah[@]}" from scratch)"
  "${buildah[@]}" add --quiet "$container" "$scratch/debian" /
  "${buildah[@]}" config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  "${buildah[@]}" commit --quiet --rm "$container" "$1"
}

debootstrap --variant=minbase --include=ca-certificates bookworm "$scratch/debian" > /dev/null
# The build must reach the package indexes as this machine does.
cp -r /usr/local/share/ca-certificates "$scratch/debian/usr/local/share"
chroot "$scratch/debian" update-ca-certificates > /dev/null
stand_in localhost/debian:bookworm-slim
chroot "$scratch/debian" apt-get install --yes -qq --no-install-recommends build-essential pkg-config > /dev/null
cp -r "$(rustc --print sysroot)"/{bin,lib} "$scratch/debian/usr/local"
stand_in localhost/rust:1.95-bookworm

"${buildah[@]}" build --pull-never --tag recuse .
container="$("${buildah[@]}" from --pull-never recuse)"
run=("${buildah[@]}" run "$container" --)

test "$("${run[@]}" id -u)" = 10001
"${run[@]}" sh -c '! command -v cargo && ! command -v python3'
"${run[@]}" sh -c 'recuse generate data && recuse import data && recuse train'

key="$(head -c 16 /dev/urandom | od -An -tx1 | tr -d ' ')"
mkfifo "$scratch/output"
"${run[@]}" env RECUSE_ADMIN_KEY="$key" recuse serve --listen 127.0.0.1:0 > "$scratch/output" &
exec 3< "$scratch/output"
read -r -u 3 ready
url="${ready##* }"
call() {
  curl --silent --show-error --fail-with-body --header "Authorization: Bearer $key" "$url/$1" "${@:2}"
}

# The image's own health check.
"${run[@]}" curl --fail --silent --output /dev/null "$url/readyz"
before="$(call v1/users/1/recommendations)"
request="$(call 'v1/unlearning-requests?wait=120' --json '{"attribute": "gender"}' | jq -er 'select(.status == "active").id')"
test "$(call v1/users/1/recommendations)" != "$before"
call "v1/unlearning-requests/$request" --request DELETE > /dev/null
test "$(call v1/users/1/recommendations)" = "$before"
echo "The image imports, trains, serves, erases and withdraws."
