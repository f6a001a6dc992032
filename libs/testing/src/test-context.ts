import { join } from "node:path";
import { type Bus, openEmbeddedBus } from "@reprise/bus";
import { parseConfig } from "@reprise/config";
import { createContext, type OwnedContext } from "@reprise/platform/context";
import { createLogger, type Logger } from "@reprise/platform/logging";
import { tempFolder } from "./temp-folder.ts";

export interface TestContextOptions extends Partial<Pick<OwnedContext, "meter" | "tracer">> {
  /** As it would be written in the configuration file. Unless it has `learning`, embeddings are off. */
  readonly config?: object;
  /** Stays open when the context closes. */
  readonly bus?: Bus;
  readonly logger?: Logger;
}

/** A context on an embedded log in a temporary folder, which `close` removes. `TEST_LOG=debug` shows its log. */
export async function testContext(options: TestContextOptions = {}): Promise<OwnedContext> {
  const config = parseConfig({ learning: { embeddings: "off" }, ...options.config });
  const logger = options.logger ?? createLogger(process.env["TEST_LOG"] ?? "silent");
  const folder = tempFolder();
  const bus = options.bus ?? openEmbeddedBus(join(folder.path, "log.sqlite"), { logger });
  // Fixed, so that two contexts on one bus are replicas of each other.
  const secretKey = Buffer.alloc(32, "test");
  const { meter, tracer } = options;
  const context = createContext({ config, logger, meter, tracer, bus, dataDir: folder.path, secretKey });
  return {
    ...context,
    async close() {
      await context.close();
      if (!options.bus) await bus.close();
      folder.remove();
    },
  };
}
