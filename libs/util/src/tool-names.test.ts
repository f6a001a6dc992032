import { expect, test } from "vitest";
import { nearestNames } from "./tool-names.ts";

const TOOLS = ["edit_file", "list_directory", "move_file", "read_file", "read_multiple_files"];

test.each([
  ["raed_file", "read_file"],
  ["list_files", "list_directory"],
  ["listFiles", "list_directory"],
  ["remove_file", "move_file"],
])("the nearest name to %s is %s", (wanted, nearest) => {
  expect(nearestNames(wanted, TOOLS)[0]).toBe(nearest);
});
