import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, inject, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { ROOT } from "../../tools/bundle.ts";
import { project } from "../cli/project.ts";
import { scratchDirectory } from "../support/processes.ts";
import { zipName } from "./user.ts";

const SUMS = `terraform-provider-vsphere_${manifest.version}_SHA256SUMS`;

test("the lists of hashes cover every archive, and the manifest", async () => {
  const release = inject("release");
  const check = 'cd "$0" && sha256sum --check *_SHA256SUMS';
  const checked = (await project().succeed("sh", "-c", check, release)).match(/^\S+(?=: OK$)/gm);
  expect(checked.sort()).toEqual(
    readdirSync(release)
      .filter((name) => /\.(zip|gz|json)$/.test(name))
      .sort(),
  );
});

test("the zip has one file that a CLI would run, and the notices of what it bundles", () => {
  const files = unzipSync(readFileSync(join(inject("release"), zipName())));
  expect(Object.keys(files).filter((name) => name.startsWith("terraform-provider"))).toHaveLength(1);
  const notices = Buffer.from(files["THIRD-PARTY-NOTICES"]).toString();
  for (const work of [
    "Bun ",
    "JavaScriptCore",
    "@grpc/grpc-js",
    "undici",
    "govmomi",
    "hashicorp/hcl",
    "LESSER GENERAL",
  ])
    expect(notices).toContain(work);
});

test.skipIf(process.env.RELEASE)("a second build has the same bytes, and a key signs them", async () => {
  const { succeed } = project({}, { GNUPGHOME: scratchDirectory(), HOME: process.env.HOME });
  await succeed("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "release@example.test", "rsa2048");
  const out = scratchDirectory();
  const options = ["--quick", "--platform", PLATFORM, "--key", "release@example.test", "--out", out];
  await succeed("npm", "--prefix", ROOT, "run", "release", "--", ...options);
  await succeed("gpg", "--verify", join(out, `${SUMS}.sig`), join(out, SUMS));
  await succeed("gpgconf", "--kill", "all");
  for (const name of [SUMS, `holdfast_${manifest.version}_SHA256SUMS`])
    expect(readFileSync(join(out, name), "utf8")).toBe(readFileSync(join(inject("release"), name), "utf8"));
});
