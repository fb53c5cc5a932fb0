import { X509Certificate } from "node:crypto";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { getItem } from "../../../src/resources/content/library/api.ts";
import { writeOva } from "../../support/appliance.ts";
import { scratchDirectory } from "../../support/processes.ts";
import { site } from "./site.ts";

const { sandbox, vc, manage, lookUp } = await site();
const { datastore } = await sandbox.ids();
const storage_backing = [datastore];

const publisher = manage("content_library");
await publisher.converge({ name: "images", storage_backing, publication: [{ published: true }] });
const { id: library_id, publication } = publisher.state();
const directory = scratchDirectory();
await writeOva(directory);
const appliance = { name: "appliance", library_id, type: "ova", file_url: join(directory, "appliance.ova") };
const item = manage("content_library_item");
await item.converge(appliance);

const following = (name, more) => ({
  name,
  storage_backing,
  subscription: [{ subscription_url: publication[0].publish_url, ...more }],
});
const pinOf = (library) => sandbox.control("pinnedThumbprint", library.state().id);

describe("a subscription", () => {
  test("pins nothing while vCenter trusts the publisher", async () => {
    const library = manage("content_library");
    for (const automatic_sync of [false, true]) {
      expect((await library.settle(following("trusting", { automatic_sync }))).warnings).toEqual([]);
      expect(await pinOf(library)).toBe("");
    }
  });

  test.each(["may", "may not"])("pins a certificate that vCenter refuses, if the user %s probe", async (may) => {
    const [older, newer] = [manage("content_library"), manage("content_library")];
    await older.converge(following(`older ${may}`));
    await sandbox.control("distrustPublisher", true);
    onTestFinished(() => sandbox.control("distrustPublisher", false));
    if (may !== "may") await sandbox.inject({ method: "~action=probe", times: 2, action: { status: 403 } });
    for (const [library, name] of [
      [older, "older"],
      [newer, "newer"],
    ]) {
      const { warnings } = await library.settle(following(`${name} ${may}`, { automatic_sync: true }));
      expect(warnings).toEqual([expect.stringMatching(/is pinned.*renewed/)]);
      expect(await pinOf(library)).toBe(new X509Certificate(sandbox.certificate).fingerprint);
    }
  });

  test("is replaced even though its publisher needs a pin", async () => {
    const library = manage("content_library");
    await library.converge({ name: "turned", storage_backing });
    await sandbox.control("distrustPublisher", true);
    onTestFinished(() => sandbox.control("distrustPublisher", false));
    expect((await library.settle(following("turned"))).action).toBe("replace");
  });

  test("that fails for another reason is not sent again", async () => {
    const library = manage("content_library");
    await library.plan(following("lost", { subscription_url: `${publication[0].publish_url}-gone` }));
    await sandbox.resetRequests();
    expect((await library.apply()).errors).toEqual([expect.stringContaining("resource_inaccessible")]);
    expect(JSON.stringify(await sandbox.requests())).not.toContain("ssl_thumbprint");
  });
});

test("an item of the type ova is stored as ovf, and settles", async () => {
  expect(await getItem(vc, item.state().id)).toMatchObject({ type: "ovf" });
  expect(await item.plan(appliance)).toMatchObject({ action: "no-op" });
});

describe("an item's data source", () => {
  const find = (more) => lookUp("content_library_item", { name: "appliance", library_id, ...more });

  test("does not make a subscription fetch the item", async () => {
    const mirror = manage("content_library");
    await mirror.converge(following("lazy"));
    expect((await find({ library_id: mirror.state().id })).state.guest_id).toBe("ubuntu64Guest");
    await sandbox.govc("library.evict", "/lazy/appliance");
    await sandbox.resetRequests();
    expect(await find({ library_id: mirror.state().id })).toMatchObject({ state: { guest_id: null }, diagnostics: [] });
    expect(JSON.stringify(await sandbox.requests())).not.toContain("download-session");
  });

  test.each([
    ["says nothing to a role that may not download", { status: 403 }, []],
    ["only warns of a lost connection", { drop: "request" }, [{ severity: "warning" }]],
  ])("%s", async (_, action, diagnostics) => {
    await sandbox.inject({ method: "download-session", action });
    expect(await find()).toMatchObject({ state: { id: item.state().id, guest_id: null }, diagnostics });
  });

  test("only warns of another type, which vmware/vsphere ignores", async () => {
    const diagnostics = [{ severity: "warning", detail: expect.stringContaining('Its type is "ovf"') }];
    expect(await find({ type: "vm-template" })).toMatchObject({ state: { id: item.state().id }, diagnostics });
  });
});
