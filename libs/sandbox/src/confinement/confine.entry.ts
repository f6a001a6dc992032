// The first stage of a confined process: `confine.js <module> <argument>`. It applies what must be in force before
// Node starts its threads, and then becomes the second stage, `sandbox.js`.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { builtFile, packageRoot } from "@reprise/util/package-files";
import { secondStageArguments } from "./command.ts";
import { restrictToReading } from "./landlock.ts";
import { refuseIoUring } from "./seccomp.ts";
import { forgoNewPrivileges } from "./system-calls.ts";

/** Where a distribution keeps the parts of its Node, and what the dynamic linker reads. */
const SYSTEM_CODE = ["/usr/lib", "/usr/lib64", "/usr/share", "/etc/ld.so.cache", "/dev/null"];
/** What Node sizes its heap and its threads by. */
const MACHINE_FACTS = ["/proc/self", "/proc/meminfo", "/sys/fs/cgroup", "/sys/devices/system/cpu"];

function ownCode(module: string): string[] {
  const mapped = new Set(readFileSync("/proc/self/maps", "utf8").match(/(?<= )\/.*$/gm));
  // An addon is <package>/<platform>/koffi.node, and is loaded through its package.
  const addons = [...mapped].filter((file) => file.endsWith(".node")).map((file) => dirname(dirname(file)));
  const koffi = dirname(fileURLToPath(import.meta.resolve("koffi")));
  return [module, builtFile(""), join(packageRoot, "package.json"), koffi, ...addons, ...mapped];
}

const [module = "", argument = ""] = process.argv.slice(2);
forgoNewPrivileges();
restrictToReading([...ownCode(module), ...SYSTEM_CODE, ...MACHINE_FACTS]);
refuseIoUring();
process.execve!(process.execPath, [process.execPath, ...secondStageArguments(true, module, argument)]);
