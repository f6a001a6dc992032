import { expect, test } from "vitest";
import { subjectsOf } from "./subjects.ts";

test.each([
  [
    "fs",
    "create_directory list_directories read_file read_files write_file directory_tree",
    "directory file tree",
  ],
  ["git", "git_add git_branch git_commit git_diff git_diff_staged", "diff branch commit staged"],
  ["crm", "getCustomer listCustomers exportCSVReport", "customer export csv report"],
  ["wiki", "search fetch", "search fetch"],
])("%s is about what its tools name most", (server, tools, subjects) => {
  expect(subjectsOf(server, tools.split(" ")).join(" ")).toBe(subjects);
});
