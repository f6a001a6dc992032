// A link that opens a run's page, signed in, and that is safe wherever a client may put it: in its logs, or before a
// model. It names a file in the data folder, and only the file has the sign-in code. Whoever can read that file could
// read the folder's key as well.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { GatewayClient } from "@reprise/client";
import { runPageUrl } from "@reprise/contracts";
import { signInLink } from "./sign-in-link.ts";

export class ReviewLinks implements AsyncDisposable {
  readonly #folder: string;
  readonly #files = new Set<string>();

  constructor(dataDir: string) {
    this.#folder = join(dataDir, "links");
  }

  async linkTo(client: GatewayClient, run: string): Promise<string> {
    const { url } = await signInLink(client.withRole("approver"), runPageUrl(client.url, run));
    const file = join(this.#folder, `${run}.html`);
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(file, `<!doctype html><meta http-equiv="refresh" content="0; url=${url}">\n`, {
      mode: 0o600,
    });
    this.#files.add(file);
    return pathToFileURL(file).href;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#files].map((file) => rm(file, { force: true })));
  }
}
