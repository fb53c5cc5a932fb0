import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../bundle.ts";

const read = (path) => readFileSync(path, "utf8");
const below = (folder, pattern) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => pattern.test(name))
    .map((name) => join(ROOT, folder, name));
const anchorsOf = (path) =>
  [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading of it", () => {
  const pages = [
    ...below("docs", /\.md$/),
    ...["README", "CONTRIBUTING", "CHANGELOG"].map((it) => join(ROOT, `${it}.md`)),
  ];
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("each of our messages in the troubleshooting guide is in the source", () => {
  const source = below("src", /(?<!\.test)\.ts$/)
    .map(read)
    .join("");
  const messages = [...read(join(ROOT, "docs/guides/troubleshooting.md")).matchAll(/^\| `(.*?)` /gm)].map(
    ([, it]) => it,
  );
  expect(messages.length).toBeGreaterThan(10);
  expect(messages.filter((message) => !source.includes(message))).toEqual([]);
});
