import module from "node:module";
import { join } from "node:path";
import { cacheFolder } from "./set-up.js";

/** Some releases of Node 24 call node:sqlite experimental, which a user can do nothing about. */
function hideExperimentalWarnings() {
  const printers = process.listeners("warning");
  process.removeAllListeners("warning");
  process.on("warning", (warning) => {
    if (warning.name !== "ExperimentalWarning") for (const print of printers) print(warning);
  });
}

export function tuneRuntime() {
  // A cache folder that cannot be written only costs time: this reports it and does not throw.
  module.enableCompileCache(join(cacheFolder, "compiled"));
  hideExperimentalWarnings();
}
