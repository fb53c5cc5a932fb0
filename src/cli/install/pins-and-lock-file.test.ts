import { describe, expect, test } from "vitest";
import { parseConfiguration } from "../configuration/syntax.ts";
import { withoutVsphere } from "./lock-file.ts";
import { satisfies, versionMeeting } from "./version-constraint.ts";
import { constraintsIn } from "./version-pins.ts";

describe("the lock file", () => {
  const entry = (address) =>
    `provider "${address}" {\n  version = "2.1.0" # }\n  hashes = [\n    "h1:a//b=",\n  ]\n}\n`;
  const header = `# provider "registry.terraform.io/vmware/vsphere" {\n`;
  const others = ["registry.terraform.io/hashicorp/random", "example.com/vmware/vsphere"].map(entry);
  const ours = ["registry.terraform.io/hashicorp/vsphere", "registry.opentofu.org/vmware/vsphere"].map(entry);

  test.each([
    ["as written", (text) => text],
    ["with CRLF and a byte order mark", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ])("loses vSphere's entries and nothing else, %s", (_name, saved) => {
    const lock = [ours[0], header, others[0], ours[1], others[1]].join("\n");
    expect(withoutVsphere(saved(lock))).toBe(saved([header, ...others].join("\n")));
  });
});

describe("version constraints", () => {
  test.each(["", "~> 2", "~> 2.0", "~>2.100.0", ">= 2.6, < 3", "!= 2.16.1", "2.100", "<= 2.100.0", "> 2.99.9"])(
    "2.100.0 meets %j",
    (constraint) => expect(satisfies("2.100.0", constraint)).toBe(true),
  );

  test.each(["2.16.1", "= 2.16.1", "~> 2.16.0", "~> 1.0", "< 2.17", "> 2.100.0", ">= 3", "!= 2.100.0", "~> 2.101"])(
    "2.100.0 does not meet %j",
    (constraint) => expect(satisfies("2.100.0", constraint)).toBe(false),
  );

  test("a version is found that meets them all, if there is one", () => {
    expect(versionMeeting(["~> 2.0", "~> 2.6.1"])).toBe("2.6.1");
    expect(versionMeeting(["< 2.17"])).toBe("2.16.0");
    expect(versionMeeting(["2.1.0", "2.2.0"])).toBeUndefined();
  });

  test("are found in every form that a configuration can give them", async () => {
    const hcl = `terraform {
      required_providers {
        random = { source = "hashicorp/random", version = "9.0.0" }
        # vsphere = { version = "9.0.1" }
        vc = {
          version = "1.0.0"
          source  = "Registry.Terraform.io/VMware/vsphere"
        }
        vsphere = "2.0.0"
      }
    }
    locals {
      text = <<-EOT
        provider "vsphere" { version = "9.0.2" }
      EOT
    }
    provider "vsphere" { version = "3.0.0" }`;
    expect(constraintsIn(await parseConfiguration("a.tf", hcl)).sort()).toEqual(["1.0.0", "2.0.0", "3.0.0"]);
    const json = (vsphere) => ({ terraform: { required_providers: { vsphere } } });
    expect(constraintsIn(json({ version: "4.0.0" }))).toEqual(["4.0.0"]);
    expect(constraintsIn(json({ source: "someone/vsphere", version: "4.0.0" }))).toEqual([]);
  });
});
