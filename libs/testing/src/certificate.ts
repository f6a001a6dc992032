import { execFileSync } from "node:child_process";
import { join } from "node:path";

const REQUEST =
  "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:tools.test";

/** A certificate for 127.0.0.1 and tools.test that is its own authority. */
export function makeCertificate(folder: string): { certFile: string; keyFile: string } {
  const [certFile, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  execFileSync("openssl", [...REQUEST.split(" "), "-out", certFile, "-keyout", keyFile], { stdio: "pipe" });
  return { certFile, keyFile };
}
