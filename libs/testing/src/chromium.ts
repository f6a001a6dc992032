// Finds, or else fetches, the browser that the dashboard's tests drive.
import { execFileSync } from "node:child_process";
import { existsSync, globSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findProgram } from "./programs.ts";

type Environment = NodeJS.ProcessEnv;

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_APPS = ["Chromium", "Google Chrome"].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);
const PACKAGE = "chromium-headless-shell";
const REMEDY = "Install Chromium or Chrome, and put it on PATH or name it in REPRISE_CHROMIUM.";

/** Points the browser at the libraries that were unpacked with it, and at fonts on a machine that has none. */
const LAUNCHER = `#!/bin/sh
root=$(dirname "$0")
for folder in "$root"/lib/*-linux-* "$root"/usr/lib/*-linux-* "$root"/usr/lib/*-linux-*/pulseaudio; do
  export LD_LIBRARY_PATH="$folder\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
[ -e /etc/fonts/fonts.conf ] || export FONTCONFIG_PATH="$root/etc/fonts" XDG_DATA_HOME="$root/usr/share"
exec "$root/usr/lib/chromium/${PACKAGE}" "$@"
`;

/** Unpacks the package and whatever it needs that the machine lacks. This needs no root, and installs nothing. */
function unpackChromium(target: string, env: Environment): void {
  const work = mkdtempSync(`${target}-`);
  const run = (program: string, args: string[]): Buffer =>
    execFileSync(program, args, { env, cwd: work, stdio: "pipe" });
  try {
    for (const folder of ["lists/partial", "archives/partial"])
      mkdirSync(join(work, folder), { recursive: true });
    const settings = [`Dir::State::Lists=${work}/lists`, `Dir::Cache=${work}`, "Debug::NoLocking=1"];
    const own = settings.flatMap((setting) => ["-o", setting]);
    run("apt-get", [...own, "update"]);
    // The browser's data files are in chromium-common, and must lie beside it even if that is installed.
    const wanted = [
      "--download-only",
      "--reinstall",
      "--no-install-recommends",
      "--yes",
      PACKAGE,
      "chromium-common",
    ];
    run("apt-get", [...own, "install", ...wanted]);
    for (const archive of globSync("archives/*.deb", { cwd: work }))
      run("dpkg-deb", ["--extract", archive, "root"]);
    writeFileSync(join(work, "root", "chromium"), LAUNCHER, { mode: 0o755 });
    if (!existsSync(target)) renameSync(join(work, "root"), target);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** The path of a browser: REPRISE_CHROMIUM, else one that is installed, else Debian's package. */
export function obtainChromium(env: Environment = process.env, names: readonly string[] = NAMES): string {
  const chosen = env["REPRISE_CHROMIUM"];
  if (chosen && !existsSync(chosen))
    throw new Error(`REPRISE_CHROMIUM names ${chosen}, which does not exist.`);
  const cache = join(env["XDG_CACHE_HOME"] || join(homedir(), ".cache"), "reprise");
  const launcher = join(cache, "chromium", "chromium");
  const candidates = [chosen, ...names.map((name) => findProgram(name, env)), ...MAC_APPS, launcher];
  const found = candidates.find((file) => file && existsSync(file));
  if (found) return found;
  if (!findProgram("apt-get", env)) throw new Error(`The tests need a browser. ${REMEDY}`);
  try {
    mkdirSync(cache, { recursive: true });
    unpackChromium(join(cache, "chromium"), env);
  } catch (cause) {
    throw new Error(`The tests need a browser, and apt could not fetch one. ${REMEDY}`, { cause });
  }
  return launcher;
}
