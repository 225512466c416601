#!/usr/bin/env bash
# Applies deploy/kubernetes to a throwaway kube-apiserver on loopback. It has no node, so no pod runs.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH="$(python3 scripts/toolchain.py kubernetes)/bin:$PATH"
scratch="$(mktemp -d)"
trap 'kill -9 $(jobs -p); wait 2> /dev/null; rm -rf "$scratch"' EXIT
free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

storage="http://127.0.0.1:$(free_port)"
etcd --data-dir "$scratch/etcd" --listen-client-urls "$storage" --advertise-client-urls "$storage" \
  --listen-peer-urls "http://127.0.0.1:$(free_port)" &> "$scratch/etcd.log" &

port="$(free_port)"
token="$(openssl rand -hex 16)"
echo "$token,admin,admin,system:masters" > "$scratch/tokens.csv"
openssl genrsa -out "$scratch/accounts.key" 2048
kube-apiserver --etcd-servers "$storage" --bind-address 127.0.0.1 --secure-port "$port" --cert-dir "$scratch" \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
  --token-auth-file "$scratch/tokens.csv" --service-account-issuer check \
  --service-account-key-file "$scratch/accounts.key" --service-account-signing-key-file "$scratch/accounts.key" \
  &> "$scratch/server.log" &

kubectl=(kubectl --kubeconfig /dev/null --cache-dir "$scratch/cache" --server "https://127.0.0.1:$port" --token "$token"
  --certificate-authority "$scratch/apiserver.crt" --namespace recuse --warnings-as-errors)
for _ in $(seq 60); do
  "${kubectl[@]}" get --raw /readyz &> /dev/null && break
  sleep 1
done

# A template that breaks the strictest Pod Security Standard draws a warning, which is an error here.
"${kubectl[@]}" create namespace recuse
"${kubectl[@]}" label namespace recuse pod-security.kubernetes.io/warn=restricted
if "${kubectl[@]}" create deployment control --image=recuse --dry-run=server &> /dev/null; then
  echo "A deployment without a security context drew no warning." >&2
  exit 1
fi

"${kubectl[@]}" create secret generic recuse --from-env-file=deploy/kubernetes/secret.example.env
"${kubectl[@]}" apply --validate=strict --kustomize deploy/kubernetes
"${kubectl[@]}" create job first --from=cronjob/recuse-training
echo "$(kube-apiserver --version) accepts the manifests."
