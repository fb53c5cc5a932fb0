import { expect, test } from "vitest";
import { clientSettings } from "./provider-settings.ts";

const login = { VSPHERE_SERVER: "vc", VSPHERE_USER: "me", VSPHERE_PASSWORD: " secret " };

test("every setting has an environment variable", () => {
  const settings = clientSettings(
    {},
    {
      ...login,
      VSPHERE_CA_CERTIFICATE: "ca.pem",
      VSPHERE_ALLOW_UNVERIFIED_SSL: "True",
      VSPHERE_API_TIMEOUT: "7",
      VSPHERE_VIM_KEEP_ALIVE: "0",
      VSPHERE_PERSIST_SESSION: "1",
      VSPHERE_VIM_SESSION_PATH: "vim",
      VSPHERE_REST_SESSION_PATH: "rest",
      VSPHERE_CLIENT_DEBUG: "false\r",
      VSPHERE_CLIENT_DEBUG_PATH: "debug",
      VSPHERE_CLIENT_DEBUG_PATH_RUN: "run",
    },
  );
  expect(settings).toEqual({
    server: "vc",
    user: "me",
    password: " secret ",
    caCertificate: "ca.pem",
    allowUnverifiedSsl: true,
    apiTimeoutMinutes: 7,
    keepAliveMinutes: 0,
    persistSession: true,
    vimSessionPath: "vim",
    restSessionPath: "rest",
    debug: false,
    debugPath: "debug",
    debugPathRun: "run",
  });
});

test("an argument beats its variable, even when it is false, but not when it is empty", () => {
  const environment = { ...login, VSPHERE_ALLOW_UNVERIFIED_SSL: "true" };
  const settings = clientSettings({ allow_unverified_ssl: false, user: "you", password: "" }, environment);
  expect(settings).toMatchObject({ allowUnverifiedSsl: false, user: "you", password: " secret " });
});

test("the server's old name still works", () => {
  expect(clientSettings({}, { ...login, VSPHERE_SERVER: "", VSPHERE_VCENTER: "old" }).server).toBe("old");
});

test("what is missing or malformed is named", () => {
  expect(() => clientSettings({}, { ...login, VSPHERE_USER: "" })).toThrow(/Set user \(.*VSPHERE_USER\)\.$/);
  expect(() => clientSettings({}, { ...login, VSPHERE_PERSIST_SESSION: "yes" })).toThrow(
    'VSPHERE_PERSIST_SESSION must be true or false, not "yes"',
  );
});
