import { expect, test } from "vitest";
import { folderNames, normaliseFolderPath } from "./folders.ts";

test.each([
  ["/a//b/", "a/b", ["a", "b"]],
  ["/", "", []],
  ["50%/x", "50%/x", ["50%25", "x"]],
  ["50%25", "50%", ["50%25"]],
  ["10.0.0.0%2F24", "10.0.0.0%2f24", ["10.0.0.0%2f24"]],
  ["a\\b", "a\\b", ["a%5cb"]],
  ["%252f", "%252f", ["%252f"]],
])("%s is written %s, and the server has %j", (path, normal, names) => {
  expect(normaliseFolderPath(path)).toBe(normal);
  expect(folderNames(path)).toEqual(names);
  expect(folderNames(normal)).toEqual(names);
});
