import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { makeCertificate, tempFolder } from "@reprise/testing";
import { proxiedFetch } from "@reprise/util/proxy";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { NotSentError } from "../protocol/errors.ts";
import { AddressGuard, NOT_PUBLIC } from "./address-guard.ts";
import { HttpClient } from "./http-client.ts";

const CREDENTIALS = `Basic ${btoa("ana:hidden")}`;
const authorities = getCACertificates();
const servers: Server[] = [];
const asked: string[] = [];
const ports = { plain: 0, secure: 0, proxy: 0 };

async function listen(server: Server): Promise<number> {
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** Takes every name for loopback, so only it can reach `tools.test`. */
function createProxy(): Server {
  return createServer((incoming, response) => {
    const { host, port, pathname } = new URL(incoming.url!);
    asked.push(`GET ${host}`);
    request({ host: "127.0.0.1", port, path: pathname, headers: { host } }, (reply) =>
      reply.pipe(response),
    ).end();
  }).on("connect", ({ url, headers }, socket) => {
    asked.push(`CONNECT ${url}`);
    socket.on("error", () => {});
    if (headers["proxy-authorization"] !== CREDENTIALS)
      return void socket.end("HTTP/1.1 407 Who are you\r\n\r\n");
    const onward = connect(Number(url!.split(":")[1]), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket.pipe(onward.on("error", () => {})).pipe(socket);
  });
}

beforeAll(async () => {
  const folder = tempFolder();
  const { certFile, keyFile } = makeCertificate(folder.path);
  const [cert, key] = [readFileSync(certFile, "utf8"), readFileSync(keyFile)];
  folder.remove();
  setDefaultCACertificates([cert]);
  const sayHost: RequestListener = ({ headers }, response) => response.end(headers.host);
  ports.plain = await listen(createServer(sayHost));
  ports.secure = await listen(createTlsServer({ cert, key }, sayHost));
  ports.proxy = await listen(createProxy());
});

beforeEach(() => {
  asked.length = 0;
  for (const name of ["http_proxy", "https_proxy"])
    vi.stubEnv(name, `http://ana:hidden@127.0.0.1:${ports.proxy}`);
  vi.stubEnv("no_proxy", "exempt.test");
});

afterAll(() => {
  vi.unstubAllEnvs();
  setDefaultCACertificates(authorities);
  for (const server of servers) server.close().closeAllConnections();
});

function clientFetch(guard?: AddressGuard) {
  const client = new HttpClient({ messageBytesMax: 1000, guard });
  onTestFinished(() => client.close());
  return client.fetch;
}

const guardAllowing = (...allowed: string[]) =>
  new AddressGuard(allowed, async () => [{ address: "127.0.0.1", family: 4 }]);

test.each([
  ["a server's client", clientFetch],
  ["every other request", () => proxiedFetch],
])("%s goes through the proxy, but not to loopback", async (_name, open) => {
  const fetch = open();
  const [plain, secure] = [`tools.test:${ports.plain}`, `tools.test:${ports.secure}`];

  expect(await (await fetch(`http://${plain}/`)).text()).toBe(plain);
  expect(await (await fetch(`https://${secure}/`)).text()).toBe(secure);
  expect((await fetch(`https://127.0.0.1:${ports.secure}/`)).ok).toBe(true);

  expect(asked).toEqual([`GET ${plain}`, `CONNECT ${secure}`]);
});

test("a refused tunnel or certificate sent nothing, and the error holds no password", async () => {
  await expect(clientFetch()(`https://other.test:${ports.secure}/`)).rejects.toThrow(NotSentError);
  vi.stubEnv("https_proxy", `http://ana:mistaken@127.0.0.1:${ports.proxy}`);
  const error = await clientFetch()(`https://tools.test:${ports.secure}/`).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(NotSentError);
  expect(String(error)).toContain("407");
  expect(String(error)).not.toContain("mistaken");
});

test("the proxy is asked for nothing that the guard refuses", async () => {
  for (const url of [
    `https://tools.test:${ports.secure}`,
    `http://tools.test:${ports.plain}`,
    `http://127.0.0.1:${ports.plain}`,
  ])
    await expect(clientFetch(guardAllowing())(url)).rejects.toThrow(NOT_PUBLIC);
  expect(asked).toEqual([]);
});

test("the proxy gets the address that the guard checked, or a name that the operator allowed", async () => {
  const fetch = clientFetch(guardAllowing("127.0.0.1"));
  const host = `tools.test:${ports.secure}`;

  expect(await (await fetch(`https://${host}/`)).text()).toBe(host);
  await expect(fetch(`https://other.test:${ports.secure}/`)).rejects.toThrow(/altnames/);
  await fetch(`http://exempt.test:${ports.plain}/`);
  await clientFetch(guardAllowing("tools.test"))(`https://${host}/`);

  const checked = `CONNECT 127.0.0.1:${ports.secure}`;
  expect(asked).toEqual([checked, checked, `CONNECT ${host}`]);
});
