// A real kube-apiserver and etcd on loopback. With no controllers and no nodes, it stores pods and runs none.
import { spawnSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../libs/testing/src/free-port.ts";
import { ServerProcess } from "../../libs/testing/src/server-process.ts";
import { tempFolder } from "../../libs/testing/src/temp-folder.ts";
import { until } from "../../libs/testing/src/until.ts";
import { fromCondaForge } from "./programs.ts";

export interface Reply {
  readonly isOk: boolean;
  readonly output: string;
}

export type Kubectl = (args: readonly string[], input?: string) => Reply;

async function startEtcd(folder: string, held: AsyncDisposableStack): Promise<string> {
  const [clients, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const flags = [
    `--data-dir=${join(folder, "etcd")}`,
    `--listen-client-urls=${clients}`,
    `--advertise-client-urls=${clients}`,
    `--listen-peer-urls=${peers}`,
    "--unsafe-no-fsync",
  ];
  const etcd = new ServerProcess([fromCondaForge("etcd"), ...flags], "ready to serve client");
  held.defer(() => etcd.end("SIGKILL"));
  await etcd.start();
  return clients;
}

/** Disposing of `held` ends both servers and removes their data. */
export async function startApiServer(held: AsyncDisposableStack): Promise<Kubectl> {
  const program = fromCondaForge("kube-apiserver", "kubernetes-server");
  const client = fromCondaForge("kubectl", "kubernetes-client");
  const { path: folder } = held.adopt(tempFolder("api-server"), (made) => made.remove());
  const [keyFile, tokenFile] = [join(folder, "accounts.pem"), join(folder, "tokens.csv")];
  const [token, port] = [randomUUID(), await freePort()];
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(keyFile, privateKey.export({ type: "sec1", format: "pem" }));
  writeFileSync(tokenFile, `${token},checker,checker,system:masters\n`);
  const flags = [
    `--etcd-servers=${await startEtcd(folder, held)}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    `--secure-port=${port}`,
    `--cert-dir=${folder}`,
    `--token-auth-file=${tokenFile}`,
    "--authorization-mode=RBAC",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--service-account-issuer=https://127.0.0.1",
    `--service-account-key-file=${keyFile}`,
    `--service-account-signing-key-file=${keyFile}`,
  ];
  const server = new ServerProcess([program, ...flags], "Serving securely");
  held.defer(() => server.end("SIGKILL"));
  await server.start();

  const address = [
    "--kubeconfig=/dev/null",
    `--server=https://127.0.0.1:${port}`,
    `--token=${token}`,
    `--certificate-authority=${join(folder, "apiserver.crt")}`,
    `--cache-dir=${join(folder, "cache")}`,
  ];
  const kubectl: Kubectl = (args, input) => {
    const { status, stdout, stderr } = spawnSync(client, [...address, ...args], { input, encoding: "utf8" });
    return { isOk: status === 0, output: (status === 0 ? stdout : stderr).trim() };
  };
  await until(() => kubectl(["get", "--raw=/readyz"]).isOk, { what: "the API server to be ready" });
  return kubectl;
}
