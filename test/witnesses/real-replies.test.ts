import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { decodeFault } from "../../src/vsphere/soap.ts";
import { decodeResult } from "../../src/vsphere/wire/decode.ts";
import { methodEntry } from "../../src/vsphere/wire/table.ts";
import { parseReply } from "../../src/vsphere/wire/xml.ts";
import { childNamed } from "../../src/xml/tree.ts";

const corpus = join(process.env.CORPUS, "soap");

describe("replies recorded from real servers", () => {
  const leavesOfXml = (element) =>
    element.children.length ? element.children.flatMap(leavesOfXml) : element.text.trim() ? [element.name] : [];
  const leavesOf = (value) => {
    if (typeof value !== "object") return Number.isNaN(value) || String(value).trim() === "" ? 0 : 1;
    if (!Array.isArray(value) && !value._type) return 1;
    return Object.entries(value).reduce((sum, [key, inner]) => sum + (key === "_type" ? 0 : leavesOf(inner)), 0);
  };
  test.each(readdirSync(corpus).filter((name) => name.endsWith(".xml")))("%s loses no value", async (name) => {
    const root = await parseReply(readFileSync(join(corpus, name), "utf8"));
    const response = childNamed(root, "Body")?.children[0] ?? root;
    if (response.name === "Fault") return expect(decodeFault(response).fault._type).toBe("InvalidLogin");
    const method = response.name.replace(/Response$/, "");
    const entry = methodEntry(`vim.${method}`) ?? methodEntry(`pbm.${method}`);
    const value = decodeResult(response, entry?.fields.get("returnval") ?? { type: "anyType" });
    expect(leavesOf(value)).toBe(leavesOfXml(response).length);
  });
});
