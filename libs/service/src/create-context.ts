import { Messenger } from "@reprise/bus";
import { Control } from "@reprise/control";
import type { ServiceContext } from "./context.ts";

export interface OwnedContext extends ServiceContext {
  /** Call it after the services have stopped. The bus stays open: whoever opened it closes it. */
  close(): Promise<void>;
}

/** One context serves every service of a process. */
export function createContext(parts: Omit<ServiceContext, "messenger" | "control">): OwnedContext {
  const control = new Control(parts.bus.streams);
  return { ...parts, messenger: new Messenger(parts.bus), control, close: () => control.close() };
}
