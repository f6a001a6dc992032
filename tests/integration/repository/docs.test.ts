import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { handOffs, QUERY_EDGES } from "@reprise/contracts";
import { packageRoot } from "@reprise/util/package-files";
import { expect, test } from "vitest";
import { generatedParts } from "./generated-docs.ts";

const PAGES = globSync(["*.md", "docs/**/*.md", "{deploy,examples}/*.md"], { cwd: packageRoot });

const textOf = (page: string) => readFileSync(join(packageRoot, page), "utf8");

const proseOf = (page: string) => textOf(page).replace(/^ *```[^]*?^ *```/gm, "");

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

function relativeLinksOf(page: string) {
  return [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    file: path === "" ? page : join(dirname(page), path),
    anchor,
  }));
}

const links = PAGES.flatMap(relativeLinksOf);

test("every relative link leads to a file, and to a heading in it", () => {
  const broken = links.filter(
    ({ file, anchor }) =>
      !existsSync(join(packageRoot, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the manual's index leads to every page", () => {
  const manual = PAGES.filter((page) => dirname(dirname(page)) === "docs");
  const listed = relativeLinksOf(join("docs", "README.md")).map(({ file }) => file);
  expect(manual).toContain(join("docs", "reference", "cli.md"));
  expect(manual.filter((page) => !listed.includes(page))).toEqual([]);
});

test("the architecture's pictures have exactly the declared hand-offs and queries", () => {
  const page = textOf("docs/internals/architecture.md");
  const topics = [...page.matchAll(/ -- "(.+?)" --> /g)].flatMap(([, label]) => label.split(", "));
  expect(new Set(topics)).toEqual(new Set(Object.values(handOffs).map(({ topic }) => topic)));

  const drawn = [...page.matchAll(/\w+ -\.-> .+/g)].map(([edge]) => edge);
  const declared = Object.entries(QUERY_EDGES).flatMap(([from, all]) =>
    all.map((to) => `${from} -.-> ${to}`),
  );
  expect(drawn.toSorted()).toEqual(declared.toSorted());
});

test("the generated parts of the reference are current (`npm run docs` writes them)", async () => {
  for (const [page, part] of Object.entries(await generatedParts())) {
    const [before, , after] = textOf(page).split(/(?<=<!-- npm run docs -->)|(?=<!-- end -->)/);
    await expect(`${before}\n\n${part}\n\n${after}`).toMatchFileSnapshot(join(packageRoot, page));
  }
});
