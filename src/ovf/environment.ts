import { escapeXml } from "../xml/text.ts";

export interface Platform {
  readonly kind: string;
  readonly version: string;
  readonly vendor: string;
}

/**
 * The OVF environment that vCenter would hand to the guest, for `guestinfo.ovfEnv` on a standalone host.
 * Values are by qualified id; a later entry replaces an earlier one, so defaults can go first.
 */
export function environmentXml(values: Iterable<readonly [string, string]>, platform: Platform): string {
  const namespace = "http://schemas.dmtf.org/ovf/environment/1";
  // One property a line, key before value: many appliances read this with sed.
  const properties = [...new Map(values)].map(
    ([id, value]) =>
      `    <Property oe:key="${escapeXml(id, "A property's id", true)}" oe:value="${escapeXml(value, `The property ${id}`, true)}"/>`,
  );
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<Environment xmlns="${namespace}" xmlns:oe="${namespace}" oe:id="">`,
    "  <PlatformSection>",
    `    <Kind>${escapeXml(platform.kind, "Kind")}</Kind>`,
    `    <Version>${escapeXml(platform.version, "Version")}</Version>`,
    `    <Vendor>${escapeXml(platform.vendor, "Vendor")}</Vendor>`,
    "    <Locale>en</Locale>",
    "  </PlatformSection>",
    "  <PropertySection>",
    ...properties,
    "  </PropertySection>",
    "</Environment>",
    "",
  ].join("\n");
}
