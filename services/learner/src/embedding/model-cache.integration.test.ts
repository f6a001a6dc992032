import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "@reprise/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { serve } from "../fixtures/servers.ts";
import { fetchModel } from "./model-cache.ts";

const FILES = { "tokenizer.json": "{}", "onnx/model.onnx": "weights" };

let cache, hub, requests, progress, isCutOff;
const fetched = (model = "acme/tiny") =>
  fetchModel(model, {
    env: { XDG_CACHE_HOME: cache.path, HF_ENDPOINT: `${hub.url}/` },
    signal: new AbortController().signal,
    onProgress: (message) => progress.push(message),
  });
const cached = () => readdirSync(join(cache.path, "reprise", "models"));

beforeEach(async () => {
  [cache, requests, progress, isCutOff] = [tempFolder(), 0, [], false];
  hub = await serve((request, response) => {
    requests++;
    const body = FILES[request.url.replace("/acme/tiny/resolve/main/", "")];
    if (body === undefined) return void response.writeHead(404).end();
    response.writeHead(200, { "content-length": body.length });
    if (isCutOff && request.url.endsWith(".onnx")) response.write("wei", () => response.destroy());
    else response.end(body);
  });
});

afterEach(() => {
  hub.close();
  cache.remove();
});

test("a model is fetched once, with progress", async () => {
  const folder = await fetched();
  expect(readFileSync(join(folder, "onnx/model.onnx"), "utf8")).toBe("weights");
  expect(progress.at(-1)).toBe("Fetching acme/tiny: 100% of 1 MB");
  const before = requests;
  expect([await fetched(), requests]).toEqual([folder, before]);
});

test("a download that is cut off leaves nothing, and two at once leave one model", async () => {
  isCutOff = true;
  await expect(fetched()).rejects.toThrow();
  expect(cached()).toEqual([]);
  isCutOff = false;
  await Promise.all([fetched(), fetched()]);
  expect(cached()).toEqual(["acme--tiny"]);
});

test("a wrong name is explained", async () => {
  await expect(fetched("acme/absent")).rejects.toThrow("no tokenizer.json");
  await expect(fetched("../models/mine")).rejects.toThrow("`folder`");
});
