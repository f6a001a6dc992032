import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageRoot } from "@reprise/util/package-files";
import { expect, test } from "vitest";

const PAGES = globSync(["README.md", "{docs,deploy,examples}/*.md"], { cwd: packageRoot });

const proseOf = (page: string) =>
  readFileSync(join(packageRoot, page), "utf8").replace(/^ *```[^]*?^ *```/gm, "");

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

test("the README leads to every page of the manual", () => {
  const manual = PAGES.filter((page) => dirname(page) === "docs");
  const listed = relativeLinksOf("README.md").map(({ file }) => file);
  expect(manual).toContain(join("docs", "cli.md"));
  expect(manual.filter((page) => !listed.includes(page))).toEqual([]);
});
