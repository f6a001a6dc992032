import { expect, it } from "vitest";
import { paramHeaders } from "./param-headers.ts";

const schema = { properties: { inner: { properties: { value: { "x-mcp-header": "Value" } } } } };

it.each([
  ["eu west", "eu west"],
  [false, "false"],
  [-7, "-7"],
  ["Zoë", "=?base64?Wm/Dqw==?="],
  ["a\r\nb", "=?base64?YQ0KYg==?="],
  [" a", "=?base64?IGE=?="],
  ["", "=?base64??="],
  ["=?base64??=", "=?base64?PT9iYXNlNjQ/Pz0=?="],
  [null, undefined],
])("mirrors %j as %j", (value, header) => {
  expect(paramHeaders(schema, { inner: { value } })).toEqual({ "Mcp-Param-Value": header });
});
