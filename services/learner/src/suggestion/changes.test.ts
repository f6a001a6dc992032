// A draft makes the changes that its intent asks for, no others, and in an order that something shows.
import { describe, expect, it } from "vitest";
import { askAmong } from "../fixtures/drafts.ts";
import { tool } from "../fixtures/samples.ts";
import { PRIOR_CLASSIFIERS } from "./classifiers.ts";

const write = (id, description) => tool(id, description, { effect: "write", declaresWrite: true });
const unhinted = (id, description) => tool(id, description, { effect: "write" });
const [COMMIT, BRANCH, CHECKOUT] = ["git:git_commit", "git:git_create_branch", "git:git_checkout"];
const [LOG, SELECT, INSERT] = ["git:git_log", "db:read_query", "db:write_query"];
const TOOLS = [
  write(COMMIT, "Records changes to the repository"),
  write(BRANCH, "Creates a new branch"),
  write(CHECKOUT, "Switches branches"),
  write("git:git_reset", "Unstages all staged files"),
  tool(LOG, "Shows the log"),
  write("crm:create_customer", "Registers a customer"),
  unhinted(SELECT, "Execute a SELECT query to count or fetch the rows of a CSV table"),
  unhinted(INSERT, "Execute an INSERT statement"),
];

/** Confidence is as high as it can be, so that only the check of changes withholds a draft. */
const SURE = { ...PRIOR_CLASSIFIERS, confidence: { ...PRIOR_CLASSIFIERS.confidence, bias: 20 } };
const ask = (intent, options) => askAmong(TOOLS, intent, options);
const toolsOf = ({ tasks }) => tasks.map((task) => task.tool);
const offers = (answer) => [answer, ...answer.alternatives].map(toolsOf).filter(({ length }) => length > 0);
const did = (intent, ...tools) => ({ history: [{ intent, tools, links: [] }] });

describe("a change that no tool of the draft makes", () => {
  const IMPORT = "import the CSV table and count the rows with a query";
  const counted = did("count the rows of the CSV table with a query", SELECT);

  it.each([
    [IMPORT, counted],
    ["delete the log", {}],
    ["stage all files", did("unstage all files", "git:git_reset")],
    ["commit on a new branch", did("start on a new branch", BRANCH, CHECKOUT)],
    [
      "commit the changes to the repository in a new worktree",
      did("commit the changes to the repository", COMMIT),
    ],
  ])("withholds it: %s", (intent, options) => expect(offers(ask(intent, options))).toEqual([]));

  it("is named once the weights are fitted, and lowers confidence", () => {
    const { confidence, rationale } = ask(IMPORT, { ...counted, classifiers: SURE });
    expect(rationale).toMatch(/^It seems to leave out "import the CSV table"/);
    expect(confidence).toBeLessThanOrEqual(2 / 3);
  });

  it("is named for a capability that only looks", () => {
    const capabilities = [
      { name: "count", intent: "count the rows", tools: [SELECT], parameters: [], score: 1 },
    ];
    const answer = ask(IMPORT, { ...counted, capabilities });
    expect(answer.rationale).toContain('leave out "import the CSV table"');
    expect(answer.confidence).toBeLessThanOrEqual(0.5);
  });

  it("is not held against tools that have made it before, or that make the thing that is named", () => {
    expect(toolsOf(ask(IMPORT, did(IMPORT, INSERT, SELECT)))).toEqual([INSERT, SELECT]);
    expect(toolsOf(ask("add a customer"))).toEqual(["crm:create_customer"]);
  });
});

it.each(["who made the commit to the repository?", "show the log and tag the commit"])(
  "drafts no change that was not asked for: %s",
  (intent) => expect(offers(ask(intent, { classifiers: SURE })).flat()).not.toContain(COMMIT),
);

describe("the order of two changes", () => {
  it.each(["commit the changes on a new branch", "commit the changes, on a new branch"])(
    "is not guessed: %s",
    (intent) => {
      const drafts = offers(ask(intent, { classifiers: SURE }));
      expect(drafts.filter(({ length }) => length > 1)).toEqual([]);
      const taught = did("commit the fix on a new branch", BRANCH, CHECKOUT, COMMIT);
      expect(toolsOf(ask(intent, taught))).toEqual([BRANCH, CHECKOUT, COMMIT]);
    },
  );

  it.each([
    "commit the changes and create a new branch first",
    "commit the changes, but first create a new branch",
  ])("follows the intent: %s", (intent) => expect(toolsOf(ask(intent))).toEqual([BRANCH, COMMIT]));
});
