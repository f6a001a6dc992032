// Builds apps/dashboard into dist/dashboard. The last build is kept, and reused while its inputs are unchanged.
import { createHash } from "node:crypto";
import { cpSync, existsSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

const INPUTS = [
  "apps/dashboard/**",
  "libs/{contracts,run,schema,util}/src/**",
  "package-lock.json",
  import.meta.filename,
];
const KEPT = resolve(".nx", "dashboard");
const STAMP = `${KEPT}.json`;

interface Stamp {
  readonly digest: string;
  /** Every file that went into the bundle. */
  readonly modules: readonly string[];
}

function digestOfInputs(): string {
  const hash = createHash("sha256");
  const files = globSync(INPUTS).filter((file) => !file.endsWith(".test.ts") && statSync(file).isFile());
  for (const file of files.sort()) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

async function bundle(): Promise<string[]> {
  // Vite would otherwise follow NODE_ENV, and ship React's development build when a test runner has set it.
  process.env.NODE_ENV = "production";
  const { build } = await import("vite");
  const result = await build({
    configFile: "apps/dashboard/vite.config.ts",
    configLoader: "native",
    logLevel: "warn",
    build: { outDir: KEPT, emptyOutDir: true, reportCompressedSize: false },
  });
  const outputs = [result].flat().flatMap((one) => ("output" in one ? one.output : []));
  return outputs.flatMap((file) => (file.type === "chunk" ? file.moduleIds : file.originalFileNames));
}

/** Gives the files that went into it, for their licences. */
export async function buildDashboard(): Promise<readonly string[]> {
  const digest = digestOfInputs();
  let stamp = existsSync(STAMP) ? (JSON.parse(readFileSync(STAMP, "utf8")) as Stamp) : undefined;
  if (stamp?.digest !== digest || !existsSync(KEPT)) {
    rmSync(STAMP, { force: true });
    const modules = (await bundle()).filter((id) => !id.startsWith("\0"));
    stamp = { digest, modules: modules.map((file) => resolve("apps/dashboard", file)) };
    writeFileSync(STAMP, JSON.stringify(stamp));
  }
  cpSync(KEPT, "dist/dashboard", { recursive: true });
  return stamp.modules;
}
