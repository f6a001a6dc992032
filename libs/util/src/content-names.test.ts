import { UriTemplate } from "@modelcontextprotocol/server";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fitsTemplate, parsePrompt, parseUri, qualifyPrompt, qualifyUri } from "./content-names.ts";

const awkward = fc.string({ unit: fc.constantFrom(..."a_/% {'é:"), minLength: 1 });

test("a qualified URI or name gives back its server and its own", () => {
  const property = fc.property(awkward, awkward, (server, own) => {
    expect(parseUri(qualifyUri(server, own))).toEqual({ server, own });
    expect(parsePrompt(qualifyPrompt(server, own))).toEqual({ server, own });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  "a://{x}",
  "{+x}",
  "a://b{#x}",
  "a://b{.x}",
  "a://b{/list*}",
  "a://b{;x}",
  "a://b{?x,list}",
  "a://b?c=1{&x}",
  "a://{x:2}",
])("the template %s expands to the same URI when it is qualified", (template) => {
  const expand = (text: string) => new UriTemplate(text).expand({ x: "d://e f/g", list: ["1", "2"] });
  const own = expand(template);
  expect(parseUri(expand(qualifyUri("my {docs}", template)))).toEqual({ server: "my {docs}", own });
  expect(fitsTemplate(template, own)).toBe(true);
});

test.each(["b://1/data", "a://1/other", "a://data"])("%s does not fit a://{id}/data", (uri) => {
  expect(fitsTemplate("a://{id}/data", uri)).toBe(false);
});
