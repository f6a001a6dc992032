import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { freePort, makeCertificate, startNats, tempFolder } from "@reprise/testing";
import { nkeys } from "nats";
import { expect, onTestFinished, test } from "vitest";
import { connectJetStream } from "../../index.ts";

async function server(config) {
  const nats = await startNats({ config });
  onTestFinished(nats.stop);
  return `127.0.0.1:${nats.port}`;
}

function tempFile(name) {
  const folder = tempFolder();
  onTestFinished(folder.remove);
  return join(folder.path, name);
}

/** "connected", or why not. */
async function attempt(options) {
  try {
    await (await connectJetStream(options)).close();
    return "connected";
  } catch (error) {
    return error.message;
  }
}

test("a password or token in the address is used, and never shown", async () => {
  const withUser = await server('authorization { user: "ops", password: "p@ss:1" }');
  const withToken = await server('authorization { token: "t0ken" }');
  expect(await attempt({ url: `nats://ops:p%40ss%3A1@${withUser}` })).toBe("connected");
  expect(await attempt({ url: `nats://t0ken@${withToken}` })).toBe("connected");
  const refusal = await attempt({ url: `nats://ops:wrong-secret@${withUser}` });
  expect(refusal).toContain("Authorization Violation");
  expect(refusal).not.toContain("wrong-secret");
});

test("a credentials file signs the server's challenge", async () => {
  const [operator, account, system, user] = ["Operator", "Account", "Account", "User"].map((kind) =>
    nkeys[`create${kind}`](),
  );
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const jwt = (issuer, holder, claims) => {
    const body = { iss: issuer.getPublicKey(), sub: holder.getPublicKey(), nats: { version: 2, ...claims } };
    const signed = `${encode({ typ: "JWT", alg: "ed25519-nkey" })}.${encode(body)}`;
    return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
  };
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const limits = { ...unlimited, conn: -1, imports: -1, exports: -1, wildcards: true };
  const storage = { disk_storage: -1, streams: -1, consumer: -1 };
  const url = await server(`
    operator: ${jwt(operator, operator, { type: "operator" })}
    system_account: ${system.getPublicKey()}
    resolver: MEMORY
    resolver_preload: {
      ${system.getPublicKey()}: ${jwt(operator, system, { type: "account", limits })}
      ${account.getPublicKey()}: ${jwt(operator, account, { type: "account", limits: { ...limits, ...storage } })}
    }`);
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`;
  const credentialsFile = tempFile("user.creds");
  expect(await attempt({ url, credentialsFile })).toContain("user.creds");
  const userJwt = jwt(account, user, { type: "user", ...unlimited });
  writeFileSync(
    credentialsFile,
    block("NATS USER JWT", userJwt) + block("USER NKEY SEED", Buffer.from(user.getSeed())),
  );
  expect(await attempt({ url, credentialsFile })).toBe("connected");
  expect(await attempt({ url })).toContain("Authorization Violation");
});

test("TLS checks the server's certificate and presents the client's", async () => {
  const { certFile, keyFile } = makeCertificate(dirname(tempFile("cert.pem")));
  const files = `cert_file: "${certFile}", key_file: "${keyFile}", ca_file: "${certFile}"`;
  const url = `tls://${await server(`tls { ${files}, verify: true, timeout: 30 }`)}`;
  expect(await attempt({ url, tls: { caFile: certFile, certFile, keyFile } })).toBe("connected");
  expect(await attempt({ url })).toContain("self-signed");
  const byOtherName = {
    url: url.replace("127.0.0.1", "localhost"),
    tls: { caFile: certFile, certFile, keyFile },
  };
  expect(await attempt(byOtherName)).toContain("does not match");
  expect(await attempt({ url: `tls://${await server("")}` })).toMatch(/Cannot use NATS.*tls/);
});

test("any one of several addresses will do, and a server that will not is named with the reason", async () => {
  const nobody = `127.0.0.1:${await freePort()}`;
  expect(await attempt({ url: `${nobody}, ${await server("")}` })).toBe("connected");
  expect(await attempt({ url: nobody })).toBe(`Cannot use NATS at ${nobody}: CONNECTION_REFUSED.`);
  expect(await attempt({ url: `http://${nobody}` })).toContain("must look like nats://");
  expect(await attempt({ url: await server("max_payload: 65536") })).toContain("max_payload is 65536");
});
