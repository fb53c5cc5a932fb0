/** API versions: which one to speak, what it includes, and what people call it. */
import type { XmlElement } from "../../xml/tree.ts";
import { childrenNamed } from "../../xml/tree.ts";
import { VERSIONS } from "../generated/table.ts";

export type Service = "vim" | "pbm" | "vsan";

/** The version agreed with one service of a server. */
export interface Dialect {
  service: Service;
  namespace: string;
  soapAction: string;
  /** The server's release, for messages. */
  release: string;
  has(since: string | undefined): boolean;
}

/** Versions whose number is not the vSphere release that brought them. */
const RELEASES: Record<string, string> = {
  "pbm/1.0": "5.5",
  "pbm/2.0": "6.0",
  "6.8.7": "7.0",
  "6.9.1": "7.0",
  "8.0.0.1": "8.0",
  m5CA1EF4D: "9.1.1",
  "vsan/8.0.0.1": "8.0",
  "vsan/8.0.0.2": "8.0.1",
  "vsan/8.0.0.3": "8.0.2",
  "vsan/8.0.0.4": "8.0.3",
  "vsan/m08AD453F": "9.1.1",
};

export function releaseName(since: string | undefined): string {
  if (since === undefined) return "4.0";
  return RELEASES[since] ?? since.replace(/^\w+\/(vSAN_)?/, "").replace(/^(\d+\.\d+(?:\.\d+)*?)(\.0)*$/, "$1");
}

/** Orders dotted numbers; a missing part counts as zero. */
export function compareReleases(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((text) => text.split(".").map(Number));
  return [0, 1, 2, 3].map((index) => (left[index] ?? 0) - (right[index] ?? 0)).find((gap) => gap !== 0) ?? 0;
}

interface Version {
  id: string;
  wire: string;
  includes: string[];
}

/** Oldest first. */
function versionsOf(service: Service): Version[] {
  return VERSIONS.trim()
    .split("\n")
    .map((line) => line.split(" "))
    .filter(([id = ""]) => (service === "vim" ? !id.includes("/") : id.startsWith(`${service}/`)))
    .map(([id = "", ...includes]) => ({ id, includes, wire: id.replace(/^\w+\//, "").replaceAll("_", " ") }));
}

function dialect(service: Service, version: Version, release: string, vim?: Dialect): Dialect {
  const namespace = service === "vim" ? "urn:vim25" : `urn:${service}`;
  const included = new Set(version.includes);
  const has = (since: string | undefined): boolean => !since || included.has(since) || (vim?.has(since) ?? false);
  return { service, namespace, soapAction: `"${namespace}/${version.wire}"`, release, has };
}

/** Every version that a `*ServiceVersions.xml` document lists. */
export function offeredVersions(document: XmlElement): string[] {
  return childrenNamed(document, "namespace")
    .flatMap((namespace) => [namespace, ...childrenNamed(namespace, "priorVersions")])
    .flatMap((parent) => childrenNamed(parent, "version"))
    .map(({ text }) => text.trim());
}

/** The newest version that we know and the server has. Its own newest may be opaque, or newer than our table. */
export function vimDialect(offered: string[]): Dialect | undefined {
  const covers = (offer: string, wire: string): boolean => offer === wire || compareReleases(wire, offer) <= 0;
  const version = versionsOf("vim").findLast(({ wire }) => offered.some((offer) => covers(offer, wire)));
  return version && dialect("vim", version, releaseName(version.id));
}

/** The version of a side service: the newest that it offers, or else the one that came with the server's release. */
export function serviceDialect(service: "pbm" | "vsan", vim: Dialect, offered: string[] = []): Dialect | undefined {
  const versions = versionsOf(service);
  const cameWithServer = ({ id }: Version): boolean =>
    compareReleases(releaseName(id).replace("U", "."), vim.release) <= 0;
  const version = versions.findLast(({ wire }) => offered.includes(wire)) ?? versions.findLast(cameWithServer);
  return version && dialect(service, version, vim.release, vim);
}
