/** The checks, in the order in which each depends on the one before. */
import { messageOf } from "../../vsphere/errors.ts";
import { CertificateError, Client, compareReleases, type Settings } from "../../vsphere/index.ts";
import { Link } from "../../vsphere/session/link.ts";
import { Session } from "../../vsphere/session/session.ts";
import { type Configuration, readConfiguration } from "./configuration.ts";
import { neededPrivileges, statesPrivileges } from "./needs.ts";
import { judgePrivileges } from "./privileges.ts";
import { chooseProvider, chooseSettings } from "./settings.ts";

export type Outcome = "ok" | "warn" | "FAIL";
export type Tell = (outcome: Outcome, check: string, ...lines: string[]) => void;

export interface Options {
  alias?: string | undefined;
  on?: string[] | undefined;
}

const OLDEST_RELEASE = "6.5";

export async function examine({ alias, on = [] }: Options, tell: Tell): Promise<void> {
  const prepared = await attempt("Settings", tell, async () => {
    const { providers, resources } = await readConfiguration();
    const block = chooseProvider(providers, alias);
    const chosen = chooseSettings(block, process.env);
    if (chosen.unread.length > 0) tell("warn", "Settings", ...chosen.unread);
    const settings = chosen.settings();
    const link = new Link(settings);
    tell("ok", "Settings", ...chosen.sources);
    if (block.default_tags) resources.set("provider", new Set(["default_tags"]));
    return { settings, link, resources };
  });
  if (!prepared || !(await checkServer(prepared.link, tell))) return;

  const vc = new Client(prepared.settings);
  try {
    if (!(await checkLogin(vc, prepared.settings, tell))) return;
    await attempt("Privileges", tell, () => checkPrivileges(vc, prepared.resources, on, tell));
  } finally {
    await vc.close();
  }
}

async function attempt<T>(check: string, tell: Tell, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    tell("FAIL", check, messageOf(error));
    return undefined;
  }
}

/** Needs no login, so that a report of a refused one still names the release. */
async function checkServer(link: Link, tell: Tell): Promise<boolean> {
  try {
    const session = await Session.open(link);
    await session.close();
    tell("ok", "Connection", link.host);
    if (link.trust.unverified) {
      tell("warn", "Certificate", "Not checked, because of allow_unverified_ssl. Prefer ca_certificate.");
    } else tell("ok", "Certificate", "Trusted, and valid for this name");
    const { fullName, version } = session.content.about;
    if (compareReleases(version, OLDEST_RELEASE) >= 0) tell("ok", "Server", fullName);
    else tell("warn", "Server", fullName, `Holdfast is not tested with releases before ${OLDEST_RELEASE}.`);
    return true;
  } catch (error) {
    if (error instanceof CertificateError) tell("ok", "Connection", link.host);
    tell("FAIL", error instanceof CertificateError ? "Certificate" : "Connection", messageOf(error));
    return false;
  } finally {
    await link.transport.destroy();
  }
}

async function checkLogin(vc: Client, { user }: Settings, tell: Tell): Promise<boolean> {
  const about = await attempt("Login", tell, () => vc.about());
  if (!about) return false;
  tell("ok", "Login", user);
  if (about.hasRest) {
    await attempt("REST login", tell, async () => {
      await vc.rest.get("/rest/com/vmware/cis/tagging/category");
      tell("ok", "REST login", "Accepted; tags and content libraries use it");
    });
  }
  return true;
}

async function checkPrivileges(
  vc: Client,
  resources: Configuration["resources"],
  paths: string[],
  tell: Tell,
): Promise<void> {
  const types = [...resources.keys()].filter((type) => type !== "provider");
  if (types.length === 0) return tell("warn", "Privileges", "Not checked: this directory has no vSphere resource.");
  const needed = neededPrivileges(resources);
  const { lacking, undefinedHere } = await judgePrivileges(vc, [...needed.keys()].sort(), paths);
  const place = paths.length > 0 ? `on ${paths.join(" or ")}` : "anywhere in the inventory";
  const asked = needed.size - undefinedHere.length;
  if (lacking.length > 0) {
    const lines = lacking.map((id) => `${id}, for ${needed.get(id)?.join(", ")}`);
    tell("FAIL", "Privileges", `${lacking.length} of ${asked} are not held ${place}:`, ...lines);
  } else if (asked > 0) tell("ok", "Privileges", `Each of the ${asked} needed is held on at least one object`);
  const unchecked = [...types.filter((type) => !statesPrivileges(type)), ...undefinedHere];
  if (unchecked.length > 0) tell("warn", "Privileges", `Not checked: ${unchecked.join(", ")}`);
}
