// Ten jobs, each in five wordings. The wordings and the programs were written by a model.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import type { JsonObject } from "@reprise/util/json";
import type { Place } from "./world.ts";

export interface Job {
  readonly name: string;
  /** One for each time. `{key}` stands for a value. */
  readonly wordings: readonly string[];
  values(place: Place): JsonObject;
  /** The tools that it takes, each with the words that the agent searches for if it has not seen the tool. */
  readonly tools: Readonly<Record<string, string>>;
  /** For each tool whose text the program parses, a program that shows that text. */
  readonly looks?: Readonly<Record<string, string>>;
  /** What the agent writes once it knows the tools and their results. */
  readonly code: string;
  check(result: unknown, place: Place): void;
}

const read = (path: string): string => readFileSync(path, "utf8");
const LOG = { "git:git_log": "show the commit log" };
const LOG_LOOK = { "git:git_log": "return mcp.git.git_log({ repo_path: args.repo, max_count: 2 });" };
const READ = { "filesystem:read_text_file": "read a text file" };
const WRITE = { "filesystem:write_file": "write a file" };
const LIST = { "filesystem:list_directory": "list a directory" };
const LIST_LOOK = {
  "filesystem:list_directory": "return mcp.filesystem.list_directory({ path: args.dir });",
};
const COMMITS = String.raw`const log = await mcp.git.git_log({ repo_path: args.repo, max_count: 100000 });
const commits = [...log.matchAll(/^Commit: ([0-9a-f]+)\nAuthor: (.*)\nDate: .*\nMessage: (.*)/gm)].map((m) => ({ hash: m[1], author: m[2], subject: m[3] }));`;
const NAMES = String.raw`const listing = await mcp.filesystem.list_directory({ path: args.dir });
const names = [...listing.content.matchAll(/^\[FILE\] (.+)$/gm)].map((m) => m[1]);`;

export const JOBS: readonly Job[] = [
  {
    name: "commits by author",
    wordings: [
      "Count the commits of {repo} by author",
      "How many commits has each author made in {repo}?",
      "Tally commits per author for the repository {repo}",
      "Number of commits by each contributor in {repo}",
      "Who committed how often in {repo}?",
    ],
    values: ({ repo }) => ({ repo }),
    tools: LOG,
    looks: LOG_LOOK,
    code: `${COMMITS}
const counts = {};
for (const c of commits) counts[c.author] = (counts[c.author] ?? 0) + 1;
return counts;`,
    check(result, { git }) {
      const byAuthor = Map.groupBy(git("log", "--format=%an").split("\n"), (name) => name);
      assert.deepEqual(result, Object.fromEntries([...byAuthor].map(([name, all]) => [name, all.length])));
    },
  },
  {
    name: "hashes to a file",
    wordings: [
      "Write the hashes of the commits of {repo} whose message starts with {prefix} to {path}",
      "Save to {path} the hash of every {prefix} commit in {repo}",
      "Find commits in {repo} with the message prefix {prefix} and write their hashes to the file {path}",
      "Put the ids of all {prefix} commits from {repo} in the file {path}",
      "Export the commit hashes of {repo} for messages beginning {prefix} into {path}",
    ],
    values: ({ repo, files, time }) => ({
      repo,
      prefix: time % 2 ? "fix:" : "feat:",
      path: `${files}/hashes.txt`,
    }),
    tools: { ...LOG, ...WRITE },
    looks: LOG_LOOK,
    code: String.raw`${COMMITS}
const hashes = commits.filter((c) => c.subject.startsWith(args.prefix)).map((c) => c.hash);
await mcp.filesystem.write_file({ path: args.path, content: hashes.join("\n") });
return hashes.length;`,
    check: (_, { files, git, time }) =>
      assert.equal(
        read(`${files}/hashes.txt`),
        git("log", `--grep=^${time % 2 ? "fix" : "feat"}:`, "--format=%H"),
      ),
  },
  {
    name: "other branches",
    wordings: [
      "List the local branches of {repo} other than the current one",
      "Which local branches in {repo} are not checked out?",
      "Names of all branches of {repo} except the current branch",
      "Show the other local git branches in {repo}",
      "What branches does {repo} have besides the active one?",
    ],
    values: ({ repo }) => ({ repo }),
    tools: { "git:git_branch": "list git branches" },
    looks: { "git:git_branch": 'return mcp.git.git_branch({ repo_path: args.repo, branch_type: "local" });' },
    code: String.raw`const out = await mcp.git.git_branch({ repo_path: args.repo, branch_type: "local" });
return out.split("\n").map((l) => l.trim()).filter((l) => l && !l.startsWith("*"));`,
    check: (result, { name }) => assert.deepEqual(result, [`${name}-old`]),
  },
  {
    name: "commit on a branch",
    wordings: [
      "In {repo}, create the branch {branch}, switch to it and commit {file}",
      "Commit {file} on a new branch {branch} of {repo}",
      "Make a branch called {branch} in {repo} and commit the file {file} there",
      "Start branch {branch} in {repo}, stage {file} and commit it",
      "Put {file} into a commit on a fresh branch named {branch} in {repo}",
    ],
    values: ({ repo, name }) => ({
      repo,
      branch: `${name}-notes`,
      file: `${name}.txt`,
      message: `docs: ${name}`,
    }),
    tools: {
      "git:git_create_branch": "create a git branch",
      "git:git_checkout": "switch to a branch",
      "git:git_add": "stage a file",
      "git:git_commit": "commit staged changes",
    },
    code: `const repo_path = args.repo;
await mcp.git.git_create_branch({ repo_path, branch_name: args.branch });
await mcp.git.git_checkout({ repo_path, branch_name: args.branch });
await mcp.git.git_add({ repo_path, files: [args.file] });
return mcp.git.git_commit({ repo_path, message: args.message });`,
    check: (_, { git, name }) =>
      assert.deepEqual(
        [git("branch", "--show-current"), git("show", "--name-only", "--format=")],
        [`${name}-notes`, `${name}.txt`],
      ),
  },
  {
    name: "rename in files",
    wordings: [
      "Rename {from} to {to} in every .js file under {dir}",
      "Replace the identifier {from} with {to} in the JavaScript files of {dir}",
      "In all .js files in {dir}, change {from} to {to}",
      "Rename the function {from} as {to} across the source files in {dir}",
      "Search and replace {from} by {to} in each js file under {dir}",
    ],
    values: ({ repo, name }) => ({ dir: `${repo}/src`, from: `${name}Total`, to: `${name}Sum` }),
    tools: { "filesystem:search_files": "find files by pattern", ...READ, ...WRITE },
    looks: {
      "filesystem:search_files":
        'return mcp.filesystem.search_files({ path: args.dir, pattern: "**/*.js" });',
    },
    code: String.raw`const found = await mcp.filesystem.search_files({ path: args.dir, pattern: "**/*.js" });
let changed = 0;
for (const path of found.content.split("\n").filter((p) => p.startsWith("/"))) {
  const { content } = await mcp.filesystem.read_text_file({ path });
  const next = content.replace(new RegExp("\\b" + args.from + "\\b", "g"), args.to);
  if (next === content) continue;
  await mcp.filesystem.write_file({ path, content: next });
  changed++;
}
return changed;`,
    check(result, { repo, name, time }) {
      assert.equal(result, Math.floor((4 + time) / 2));
      assert.match(read(`${repo}/src/part1.js`), new RegExp(`= ${name}Sum\\(`));
    },
  },
  {
    name: "errors in logs",
    wordings: [
      "Count the ERROR lines in the .log files of {dir} by their text",
      "How often does each error occur in the log files in {dir}?",
      "Tally the error messages found in the logs under {dir}",
      "Group and count ERROR entries across the log files of {dir}",
      "Summarise the errors in the logs in {dir}, with a count for each",
    ],
    values: ({ files }) => ({ dir: `${files}/logs` }),
    tools: { ...LIST, ...READ },
    looks: LIST_LOOK,
    code: `${NAMES}
const counts = {};
for (const name of names.filter((n) => n.endsWith(".log"))) {
  const { content } = await mcp.filesystem.read_text_file({ path: args.dir + "/" + name });
  for (const m of content.matchAll(/^ERROR (.*)$/gm)) counts[m[1]] = (counts[m[1]] ?? 0) + 1;
}
return counts;`,
    check: (result, { time }) => assert.deepEqual(result, { disk: time + 1, net: 1 }),
  },
  {
    name: "archive logs",
    wordings: [
      "Move the .log files of {dir} into a new folder {archive}",
      "Archive the log files in {dir} by moving them to {archive}",
      "Create the directory {archive} and move every log file from {dir} there",
      "Relocate all logs from {dir} to a new archive folder {archive}",
      "Clear {dir} of log files, moving them into {archive}",
    ],
    values: ({ files }) => ({ dir: `${files}/logs`, archive: `${files}/archive` }),
    tools: {
      ...LIST,
      "filesystem:create_directory": "create a directory",
      "filesystem:move_file": "move a file",
    },
    looks: LIST_LOOK,
    code: `${NAMES}
const logs = names.filter((n) => n.endsWith(".log"));
await mcp.filesystem.create_directory({ path: args.archive });
for (const name of logs) await mcp.filesystem.move_file({ source: args.dir + "/" + name, destination: args.archive + "/" + name });
return logs;`,
    check: (_, { files }) => assert.deepEqual(readdirSync(`${files}/archive`), ["a.log", "b.log"]),
  },
  {
    name: "set a JSON key",
    wordings: [
      "Set {key} to {value} in the JSON file {path}, keeping the rest",
      "Update the JSON config {path} so that {key} is {value}",
      "Change the setting {key} to {value} in the JSON file {path}",
      "Edit {path}: give the JSON key {key} the value {value}",
      "In the configuration file {path}, set {key} to {value}",
    ],
    values: ({ files, name, time }) => ({ path: `${files}/config.json`, key: `${name}Retries`, value: time }),
    tools: { ...READ, ...WRITE },
    code: `const config = JSON.parse((await mcp.filesystem.read_text_file({ path: args.path })).content);
config[args.key] = args.value;
await mcp.filesystem.write_file({ path: args.path, content: JSON.stringify(config, null, 2) });
return config;`,
    check: (_, { files, name, time }) =>
      assert.deepEqual(JSON.parse(read(`${files}/config.json`)), {
        port: 80 + time,
        [`${name}Retries`]: time,
      }),
  },
  {
    name: "import a CSV",
    wordings: [
      "Import the CSV file {path} into the SQLite table {table}, and give the new row count",
      "Load the people in {path} into the database table {table} and count its rows",
      "Insert the rows of the CSV {path} into table {table}, then say how many rows it has",
      "Add each line of the CSV file {path} to the SQLite table {table} and return the total",
      "Copy CSV data from {path} to the table {table}, and report the number of rows",
    ],
    values: ({ files, table }) => ({ path: `${files}/people.csv`, table }),
    tools: {
      ...READ,
      "sqlite:write_query": "insert rows with SQL",
      "sqlite:read_query": "select rows with SQL",
    },
    looks: { "sqlite:read_query": 'return mcp.sqlite.read_query({ query: "SELECT 1 AS n" });' },
    code: String.raw`const q = (s) => "'" + s.replaceAll("'", "''") + "'";
const { content } = await mcp.filesystem.read_text_file({ path: args.path });
const values = content.trim().split("\n").slice(1).map((line) => "(" + line.split(",").map(q).join(", ") + ")");
await mcp.sqlite.write_query({ query: "INSERT INTO " + args.table + " (name, city) VALUES " + values.join(", ") });
const out = await mcp.sqlite.read_query({ query: "SELECT COUNT(*) AS n FROM " + args.table });
return Number(out.match(/'n': (\d+)/)[1]);`,
    check(result, { sql, table, name, time }) {
      assert.equal(result, time + 3);
      assert.deepEqual(sql(`select name from ${table} where city = 'Cork'`), [{ name: `O'${name}` }]);
    },
  },
  {
    name: "rows to the graph",
    wordings: [
      "For each {status} row of the SQLite table {table}, create an entity in the knowledge graph",
      "Copy the {status} customers from the table {table} into the knowledge graph",
      "Add knowledge graph entities for the rows of {table} whose status is {status}",
      "Store the customers of database table {table} with status {status} as entities in memory",
      "Turn the {status} records in {table} into knowledge graph entities",
    ],
    values: ({ table }) => ({ table, status: "open" }),
    tools: { "sqlite:read_query": "select rows with SQL", "memory:create_entities": "create entities" },
    looks: { "sqlite:read_query": 'return mcp.sqlite.read_query({ query: "SELECT 1 AS n" });' },
    code: `const out = await mcp.sqlite.read_query({ query: "SELECT name FROM " + args.table + " WHERE status = '" + args.status + "'" });
const names = [...out.matchAll(/'name': '([^']*)'/g)].map((m) => args.table + " " + m[1]);
const { entities } = await mcp.memory.create_entities({ entities: names.map((name) => ({ name, entityType: "customer", observations: [] })) });
return entities.length;`,
    check: (result, { time }) => assert.equal(result, time),
  },
];
