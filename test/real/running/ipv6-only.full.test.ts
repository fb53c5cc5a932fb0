import { expect, test } from "vitest";
import { openSite } from "./site.ts";

const { sandbox, made } = await openSite({ awkward: true });

test("a guest that never gets IPv4 is ready with its IPv6 address", async () => {
  await sandbox.setGuest("six", { ipv4: false });
  const { born, driver } = await made("six");
  expect([born.warnings, driver.state().default_ip_address]).toEqual([[], expect.stringMatching(/^2001:db8:/)]);
});
