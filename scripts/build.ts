// Bundles every `*.entry.ts` (a process or worker) and `*.guest.ts` (code for isolates) into dist/.
// Nx runs it, after the targets that put the dashboard and the empty database there.
import { createHash } from "node:crypto";
import { cpSync, globSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { quickImports } from "./quick-imports.ts";

/**
 * Every start loads these, and finding their thousands of files is slow. Import them statically: once inlined,
 * `import()` of a CommonJS package gives only its default export.
 */
const INLINED = [
  "@nestjs/common",
  "@nestjs/core",
  "@nestjs/microservices",
  "@nestjs/platform-express",
  "@typescript-eslint/scope-manager",
  "@typescript-eslint/typescript-estree",
  "@typescript-eslint/visitor-keys",
  "commander",
  "diff",
  "fastest-levenshtein",
  "graphology",
  "graphology-dag",
  "immutable",
  "kysely",
  "lru-cache",
  "p-limit",
  "pathe",
  "reflect-metadata",
  "rxjs",
  "toml-eslint-parser",
  "typescript",
  "yaml",
  "zod",
];

/** Nest loads these only for features that Reprise does not use. */
const NEST_OPTIONALS = [
  "@grpc/*",
  "@nats-io/*",
  "@nestjs/websockets",
  "amqp-connection-manager",
  "amqplib",
  "class-transformer",
  "class-validator",
  "ioredis",
  "kafkajs",
  "mqtt",
];

const PACKAGE_FOLDER = /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly license?: string;
  readonly dependencies: object;
}

function manifestOf(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;
}

function entryPoints(suffix: string): Record<string, string> {
  const files = globSync(`{apps,libs,services}/*/src/**/*${suffix}`);
  return Object.fromEntries(files.map((file) => [basename(file, suffix), file]));
}

/** The licence of every package that has code in the bundles. */
function notices(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((file) => PACKAGE_FOLDER.exec(file) ?? []));
  const noticeOf = (folder: string) => {
    const { name, version, license } = manifestOf(folder);
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|thirdparty)/i.test(file));
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8"));
    return [`==== ${name} ${version} (${license}) ====`, ...texts].join("\n\n");
  };
  return [...folders].sort().map(noticeOf).join("\n\n");
}

function digestOfBundles(): string {
  const hash = createHash("sha256");
  for (const file of globSync("dist/**/*.js").sort()) hash.update(readFileSync(file));
  return hash.digest("hex");
}

const { version, dependencies } = manifestOf(".");

for (const old of globSync("dist/{*.js,build.json,guest}")) rmSync(old, { recursive: true });

const processes = await build({
  entryPoints: entryPoints(".entry.ts"),
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node24",
  metafile: true,
  plugins: [quickImports],
  external: [...Object.keys(dependencies).filter((name) => !INLINED.includes(name)), ...NEST_OPTIONALS],
  // What inlined CommonJS expects to find.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  define: { __filename: "import.meta.filename", __dirname: "import.meta.dirname" },
});

const guests = await build({
  entryPoints: entryPoints(".guest.ts"),
  outdir: "dist/guest",
  bundle: true,
  format: "iife",
  // An isolate is no browser, and libraries' browser builds expect natives that it lacks.
  platform: "neutral",
  mainFields: ["module", "main"],
  // Every run parses this.
  minifyWhitespace: true,
  target: "es2024",
  metafile: true,
});

const bundled = [processes, guests].flatMap(({ metafile }) => Object.keys(metafile.inputs));
// Vite lists the licences of the dashboard's code, but not of its fonts.
const fonts = globSync("node_modules/@fontsource-variable/*");
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices([...bundled, ...fonts]));

// As a dependency isolated-vm would try to compile itself on older Node, so its prebuilt binaries ship instead.
for (const part of ["prebuilds", "LICENSE"]) {
  cpSync(`node_modules/isolated-vm/${part}`, `dist/isolated-vm/${part}`, { recursive: true });
}

// Written last: it marks the build as whole, and tells a command whether a running process is of the same one.
writeFileSync("dist/build.json", JSON.stringify({ version, digest: digestOfBundles() }));
