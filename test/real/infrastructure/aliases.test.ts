// In the awkward sandbox ad.example.com has the alias EXAMPLE, and AD is the alias of lab.example.org.
import { beforeEach, describe, expect, test } from "vitest";
import { moRef } from "../../../src/vsphere/index.ts";
import { site } from "./site.ts";

const { sandbox, vc, manage } = await site({ awkward: true });
const entity = moRef("ClusterComputeResource", (await sandbox.ids()).cluster);
const MANAGER = moRef("AuthorizationManager", "AuthorizationManager");
const [READ_ONLY, ADMIN] = ["-2", "-1"];

const place = { entity_type: entity.type, entity_id: entity.value };
const group = (user_or_group, role_id = READ_ONLY) => ({ user_or_group, is_group: true, role_id, propagate: true });
const granting = (...permissions) => ({ ...place, permissions });
const live = async () => (await vc.call("RetrieveEntityPermissions", MANAGER, { entity, inherited: false })) ?? [];
const held = async () => (await live()).map(({ principal, roleId }) => `${principal} ${roleId}`).sort();
const byHand = (principal, role = READ_ONLY) =>
  vc.call("SetEntityPermissions", MANAGER, {
    entity,
    permission: [{ principal, group: true, roleId: Number(role), propagate: true }],
  });
const revokeByHand = (user, isGroup = true) => vc.call("RemoveEntityPermission", MANAGER, { entity, user, isGroup });

describe("permissions", () => {
  beforeEach(async () => {
    for (const { principal, group } of await live()) await revokeByHand(principal, group);
    await sandbox.control("resolveNamesOnRevoking", false);
  });

  test.each(["ad.example.com\\ops", "ops@ad.example.com", "ops"])(
    "%s is granted, edited and revoked, beside a namesake of another domain",
    async (name) => {
      await byHand("AD\\ops");
      const it = manage("entity_permissions");
      expect((await it.settle(granting(group(name)))).warnings).toEqual([]);
      await it.settle(granting(group(name, ADMIN), group("audit@ad.example.com")));
      expect(await held()).toEqual(["AD\\ops -2", "EXAMPLE\\audit -2", "EXAMPLE\\ops -1"]);
      await it.settle(granting(group(name, ADMIN)));
      expect(await held()).toEqual(["AD\\ops -2", "EXAMPLE\\ops -1"]);
      expect((await it.converge(null)).warnings).toEqual([]);
      expect(await held()).toEqual(["AD\\ops -2"]);
    },
  );

  test("namesakes and a login name of its own are told apart, and drift shows", async () => {
    const it = manage("entity_permissions");
    const john = { ...group("john.doe@ad.example.com"), is_group: false };
    const wanted = granting(group("ad.example.com\\ops"), group("lab.example.org\\ops"), john);
    await it.settle(wanted);
    await revokeByHand("EXAMPLE\\ops");
    expect((await it.settle(wanted)).action).toBe("update");
    await it.settle(granting(group("ad.example.com\\ops")));
    expect(await held()).toEqual(["EXAMPLE\\ops -2"]);
  });

  test("respelling a user by a login name of their own revokes nothing", async () => {
    const user = (name) => ({ ...group(name), is_group: false });
    const [jdoe, john, namesake] = ["EXAMPLE\\jdoe", "john.doe@ad.example.com", "AD\\jdoe"].map(user);
    const it = manage("entity_permissions");
    await it.settle(granting(jdoe, namesake));
    await it.plan(granting(john));
    expect((await it.apply()).errors.join()).toMatch(/has this role already, as one of .*Nothing was revoked/);
    expect(await held()).toEqual(["AD\\jdoe -2", "EXAMPLE\\jdoe -2"]);
    await it.settle(granting(john, namesake));
    expect(await held()).toEqual(["AD\\jdoe -2", "EXAMPLE\\jdoe -2"]);
    await it.converge(null);
    expect(await held()).toEqual([]);
  });

  test("a grant that was there already is revoked too", async () => {
    await byHand("EXAMPLE\\ops");
    const it = manage("entity_permissions");
    await it.settle(granting(group("ad.example.com\\ops")));
    await it.converge(null);
    expect(await held()).toEqual([]);
  });

  test.each([{ importId: JSON.stringify(place) }, {}])(
    "the server's spelling in state is not revoked by another: %j",
    async (options) => {
      const it = manage("entity_permissions");
      await byHand("EXAMPLE\\ops");
      if (!options.importId) await it.converge(granting(group("EXAMPLE\\ops")));
      it.loseNotes();
      expect((await it.settle(granting(group("ad.example.com\\ops")), options)).warnings).toEqual([]);
      expect(await held()).toEqual(["EXAMPLE\\ops -2"]);
      await it.converge(null);
      expect(await held()).toEqual([]);
    },
  );

  test("an import says so when it releases a namesake", async () => {
    await byHand("AD\\ops", ADMIN);
    const it = manage("entity_permissions");
    const { warnings } = await it.settle(granting(group("ad.example.com\\ops")), { importId: JSON.stringify(place) });
    expect(warnings).toEqual([expect.stringMatching(/not revoked.*AD\\+ops/)]);
    expect(await held()).toEqual(["AD\\ops -1", "EXAMPLE\\ops -2"]);
  });

  test("an edit from an alias to the domain that only looks like it moves the access", async () => {
    const it = manage("entity_permissions");
    await it.settle(granting(group("AD\\ops")));
    await it.settle(granting(group("ad.example.com\\ops")));
    expect(await held()).toEqual(["EXAMPLE\\ops -2"]);
  });

  test("what precedes a refused grant is kept in state, and the refused one is not", async () => {
    await byHand("AD\\audit");
    const it = manage("entity_permissions");
    await it.settle(granting(group("ad.example.com\\ops")));
    const wanted = ["ad.example.com\\ops", "lab.example.org\\ops", "ad.example.com\\typo", "ad.example.com\\audit"];
    await it.plan(granting(...wanted.map((name) => group(name))));
    expect((await it.apply()).errors).toEqual([expect.stringContaining("typo")]);
    expect(it.state().permissions.map(({ user_or_group }) => user_or_group)).toEqual(wanted.slice(0, 2));
    await it.converge(null);
    expect(await held()).toEqual(["AD\\audit -2"]);
  });

  test.each([
    { resolves: true, left: ["AD\\ops -2"], says: false },
    { resolves: false, left: ["AD\\ops -2", "EXAMPLE\\ops -2"], says: true },
  ])("without its notes a destroy revokes, or says that it could not: %j", async ({ resolves, left, says }) => {
    await sandbox.control("resolveNamesOnRevoking", resolves);
    await byHand("AD\\ops");
    const it = manage("entity_permissions");
    await it.converge(granting(group("ad.example.com\\ops")));
    it.loseNotes();
    const { action, warnings } = await it.converge(null);
    expect([action, await held()]).toEqual(["delete", left]);
    expect(warnings.some((text) => /may still have its permission.*EXAMPLE/.test(text))).toBe(says);
  });
});

test("a Single Sign-On group's members may be named by their domain's alias", async () => {
  const members = async () =>
    (await sandbox.control("ssoPrincipal", "team")).Members.map((id) => `${id.Name}@${id.Domain}`).sort();
  const team = (...domains) => ({
    name: "team",
    member_user: [{ name: "jdoe", domain: "EXAMPLE" }],
    member_group: domains.map((domain) => ({ name: "ops", domain })),
  });
  const it = manage("sso_group");
  expect((await it.settle(team("EXAMPLE", "AD"))).warnings).toEqual([]);
  await it.settle(team("ad.example.com"));
  expect(await members()).toEqual(["jdoe@ad.example.com", "ops@ad.example.com"]);

  await manage("sso_group").settle(team("EXAMPLE"), { importId: "team@vsphere.local" });
  expect(await members()).toEqual(["jdoe@ad.example.com", "ops@ad.example.com"]);
  await it.settle({ name: "team", member_group: [{ name: "ops", domain: "AD" }] });
  expect(await members()).toEqual(["ops@lab.example.org"]);
});
