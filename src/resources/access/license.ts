import { int, outputsOf, string, stringMap } from "../../schema/attributes.ts";
import { ArgumentError, blaming } from "../../schema/diagnostics.ts";
import { fieldsOf, fromApi } from "../../schema/mapping.ts";
import { isEmpty, UNKNOWN } from "../../schema/value.ts";
import { withWriteOnly } from "../../schema/write-only.ts";
import { messageOf } from "../../vsphere/errors.ts";
import type { LicenseManagerLicenseInfo as License } from "../../vsphere/generated/vim.ts";
import type { Client, MoRef } from "../../vsphere/index.ts";
import { type Context, dataSource, resource } from "../define.ts";
import { each } from "../gate/gate.ts";
import { notBlank } from "../shared/checks.ts";
import { propertiesOf } from "../shared/lookup.ts";
import { dropped, markDeclared, markImported } from "../shared/members.ts";
import { requireVCenter } from "../shared/requirements.ts";
import { sparable } from "../shared/sparable.ts";
import { claim, claimed } from "../shared/turns.ts";
import { digestId, identifies, isDigestId } from "./license-id.ts";

const field = fieldsOf<License>();
const REPEATABLE = { repeatable: true };

const fields = {
  license_key: string({
    doc: "The license key. It is also the resource's `id`, which Terraform prints; with `license_key_wo` it is not.",
    required: true,
    sensitive: true,
    change: "replace",
    check: notBlank,
    same: (a, b) => a.toUpperCase() === b.toUpperCase(),
  }),
  labels: stringMap({ doc: "Labels on the license; vCenter only. Those that others set are left alone." }),
  name: string({ doc: "The product's name.", computed: true, api: field("name") }),
  edition_key: string({ doc: "The product's edition.", computed: true, api: field("editionKey") }),
  total: int({ doc: "How many units it covers.", computed: true, api: field("total") }),
  used: int({ doc: "How many units are assigned.", computed: true, api: field("used") }),
};

const twinned = withWriteOnly(fields, "license_key");

export const license = resource({
  type: "vsphere_license",
  doc: "Adds a license key to vCenter, or assigns it to a standalone ESXi host.",
  privileges: ["Global.Licenses"],
  version: 1,
  fields: { ...twinned, license_key_wo_version: sparable(twinned.license_key_wo_version) },
  async plan({ config, planned, prior, replace }, context) {
    if (prior && planned.license_key_wo_version !== prior.license_key_wo_version) {
      // A license that is in use cannot be removed, so only another key replaces it.
      const key = config.license_key_wo ?? config.license_key;
      replace.length = 0;
      if (typeof key === "string" && !identifies(prior.id, key)) replace.push(["license_key_wo_version"]);
      else if (isDigestId(prior.id) !== (planned.license_key_wo_version !== null)) planned.id = UNKNOWN;
    }
    if (!isEmpty(planned.labels)) await blaming("labels", requireVCenter("A license label", context));
  },
  async effects({ prior, planned }, { vc }) {
    if (!planned) return [{ harm: "delete", target: prior && (await findLicense(vc, prior.id))?.licenseKey }];
    const labels = Object.keys({ ...prior?.labels, ...planned.labels });
    return each(
      "delete",
      labels.filter((key) => !planned.labels?.[key]),
    );
  },
  async read({ id, labels }, { vc }) {
    const found = await findLicense(vc, id);
    if (!found) return undefined;
    const live = labelsOf(found);
    // An empty value is how the server says "not set", so a configured "" stays.
    const ours = Object.entries(labels ?? {}).filter(([key, stored]) => Object.hasOwn(live, key) || stored === "");
    return { ...fromApi(fields, found), labels: Object.fromEntries(ours.map(([key]) => [key, live[key] ?? ""])) };
  },
  create: ({ license_key: licenseKey, license_key_wo_version: version, labels }, context) =>
    hiding(licenseKey, async () => {
      const { vc, report, checkpoint } = context;
      if (await findLicense(vc, licenseKey)) {
        const detail = "It is now managed here, so destroying this resource removes it.";
        const which = version === null ? `that ends in ${licenseKey.slice(-5)}` : "in license_key_wo";
        report.warn(`The license ${which} was already there`, detail);
      }
      const method = (await vc.about()).isVCenter ? "AddLicense" : "UpdateLicense";
      const added = await vc.call(method, await licenseManager(vc), { licenseKey }, REPEATABLE);
      // A bad key raises no fault: the answer says what is wrong with it.
      const diagnostic = added.properties?.find(({ key }) => key === "diagnostic");
      if (diagnostic) throw new ArgumentError("license_key", `The server refused it: ${diagnostic.value}`);
      const id = version === null ? added.licenseKey : digestId(added.licenseKey);
      checkpoint({ id });
      claim(vc, "licenses", [added.licenseKey]);
      await setLabels(added.licenseKey, Object.entries(labels ?? {}), context);
      return id;
    }),
  async update({ id, labels, license_key_wo_version: version }, prior, context) {
    const key = (await requireLicense(context.vc, prior.id)).licenseKey;
    if (!id) context.checkpoint({ id: version === null ? key : digestId(key) });
    await hiding(key, async () => {
      const wanted = Object.entries(labels ?? {});
      const removed = dropped("license labels", Object.keys(prior.labels ?? {}), Object.keys(labels ?? {}), context);
      const changed = wanted.filter(([key, value]) => prior.labels?.[key] !== value);
      await setLabels(key, [...changed, ...removed.map((key): [string, string] => [key, ""])], context);
      markDeclared(context);
    });
  },
  async delete({ id }, { vc, gate }) {
    const licenseKey = (await findLicense(vc, id))?.licenseKey;
    if (!licenseKey || claimed(vc, "licenses").includes(licenseKey)) return;
    await hiding(licenseKey, async () => {
      await gate.call("RemoveLicense", await licenseManager(vc), { licenseKey }, REPEATABLE);
      if (await findLicense(vc, id))
        throw new Error("The server kept the license. Assign another to whatever uses it.");
    });
  },
  import: {
    syntax: "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE",
    async find(key, context) {
      const found = await requireLicense(context.vc, key);
      markImported(context);
      return { id: found.licenseKey, license_key: key, labels: labelsOf(found) };
    },
  },
});

export const licenseLookup = dataSource({
  type: "vsphere_license",
  doc: "Reads a license that the server has.",
  fields: {
    license_key: fields.license_key,
    labels: stringMap({ doc: "Its labels.", computed: true }),
    ...outputsOf(fields, ["name", "edition_key", "total", "used"]),
  },
  async read({ license_key }, { vc }) {
    const found = await blaming("license_key", requireLicense(vc, license_key));
    return { ...fromApi(fields, found), id: found.licenseKey, labels: labelsOf(found) };
  },
});

/** Faults quote the key. */
async function hiding<T>(key: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!messageOf(error).includes(key)) throw error;
    throw new Error(messageOf(error).replaceAll(key, "(the license key)"));
  }
}

async function licenseManager(vc: Client): Promise<MoRef> {
  return (await vc.about()).content.licenseManager as MoRef;
}

async function findLicense(vc: Client, keyOrId: string): Promise<License | undefined> {
  const { licenses } = await propertiesOf(vc, "LicenseManager", (await licenseManager(vc)).value, ["licenses"]);
  return licenses?.find(({ licenseKey }) => identifies(keyOrId, licenseKey));
}

async function requireLicense(vc: Client, key: string): Promise<License> {
  const found = await findLicense(vc, key);
  if (!found) throw new Error("The server has no license with this key, or the user lacks Global.Licenses.");
  return found;
}

function labelsOf({ labels = [] }: License): Record<string, string> {
  return Object.fromEntries(labels.map(({ key, value }) => [key, value]));
}

/** An empty value removes the label. */
async function setLabels(licenseKey: string, labels: [string, string][], { vc, gate }: Context): Promise<void> {
  const manager = await licenseManager(vc);
  for (const [labelKey, labelValue] of labels) {
    if (labelValue) await vc.call("UpdateLicenseLabel", manager, { licenseKey, labelKey, labelValue }, REPEATABLE);
    else await gate.call("RemoveLicenseLabel", manager, { licenseKey, labelKey }, REPEATABLE);
  }
}
