// What all the tests of a file share. It is disposed of after the last of them, newest first.
import { Lab } from "@reprise/testing";
import { afterAll, beforeEach } from "vitest";
import { startSystem, type System, type SystemOptions } from "./system.ts";

export function shared<Resource extends AsyncDisposable>(resource: Resource): Resource {
  afterAll(() => resource[Symbol.asyncDispose]());
  return resource;
}

/** Each test finds it empty. */
export async function sharedLab(): Promise<Lab> {
  const lab = shared(await new Lab().listen());
  beforeEach(() => lab.reset());
  return lab;
}

export async function sharedSystem(options?: SystemOptions): Promise<System> {
  return shared(await startSystem({ ...options, lab: options?.lab ?? (await sharedLab()) }));
}
