import { Daemon, findProgram, freePort, HOST, isListening, owning, run, scratchFolder, succeeds } from "./process.ts";

const TOKEN = "kubernetes-test-token";

/** A real API server on etcd. It admits and stores manifests; with no nodes, nothing runs. */
export async function startKubernetes() {
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "kubernetes");
  const port = freePort();
  const [store, peers] = [freePort(), freePort()].map((port) => `http://${HOST}:${port}`);
  await run([findProgram("openssl", "openssl"), "genrsa", "-out", `${folder}/accounts.key`, "2048"]);
  await Deno.writeTextFile(`${folder}/tokens`, `${TOKEN},admin,1,system:masters\n`);
  await Deno.writeTextFile(`${folder}/kubeconfig`, "");
  const kubectl = (...args: string[]) =>
    run([
      findProgram("kubectl"),
      ...[`--kubeconfig=${folder}/kubeconfig`, `--cache-dir=${folder}/cache`, `--server=https://${HOST}:${port}`],
      ...[`--token=${TOKEN}`, `--certificate-authority=${folder}/certificates/apiserver.crt`, ...args],
    ]);
  const start = (command: string[], isReady: () => Promise<boolean>) =>
    stack.use(new Daemon({ command, folder, isReady, stopSignal: "SIGKILL" })).start();

  await start([
    findProgram("etcd"),
    ...[`--listen-client-urls=${store}`, `--advertise-client-urls=${store}`, `--listen-peer-urls=${peers}`],
    ...[`--initial-advertise-peer-urls=${peers}`, `--initial-cluster=default=${peers}`, "--unsafe-no-fsync"],
  ], () => isListening(Number(new URL(store).port)));
  await start([
    findProgram("kube-apiserver"),
    ...[`--etcd-servers=${store}`, `--bind-address=${HOST}`, `--advertise-address=${HOST}`, `--secure-port=${port}`],
    ...["--endpoint-reconciler-type=none", "--cert-dir=certificates", "--token-auth-file=tokens"],
    ...["--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"],
    "--service-account-issuer=filehub-test",
  ], async () => await isListening(port) && succeeds(kubectl("get", "--raw=/readyz")));
  return owning(stack, { kubectl });
}
