import type { XmlElement } from "../xml/tree.ts";
import { OvfError, quoted } from "./error.ts";
import { decodeText } from "./package/text.ts";
import { all, isTrue, parseOvfXml, textOf } from "./xml.ts";

export const MAX_DESCRIPTOR_BYTES = 32 * 2 ** 20;
const UNPACK = "If it is packed with anything but gzip, such as zip or xz, unpack it first";

export interface FileReference {
  readonly id: string;
  readonly href: string;
  /** As declared: optional, and often stale after an edit. */
  readonly size: number | undefined;
  readonly compression: string | undefined;
  readonly chunkSize: number | undefined;
}

export interface Network {
  readonly name: string;
  readonly description: string;
}

export interface DeploymentOption {
  readonly id: string;
  readonly label: string;
  readonly description: string;
  readonly isDefault: boolean;
}

/** What holds for every deployment option. `describeAppliance` gives the rest. */
export interface Descriptor {
  /** The file's name, for messages. */
  readonly name: string;
  /** The XML, ready to send to the server. */
  readonly text: string;
  readonly envelope: XmlElement;
  /** The top-level VirtualSystem or VirtualSystemCollection. */
  readonly content: XmlElement;
  readonly files: readonly FileReference[];
  readonly networks: readonly Network[];
  readonly deploymentOptions: readonly DeploymentOption[];
}

export function checkDescriptorSize(bytes: number, name: string): void {
  if (bytes > MAX_DESCRIPTOR_BYTES) {
    throw new OvfError(
      `${name} is neither a tar archive (OVA) nor an OVF descriptor within the limit of 32 MB. ${UNPACK}.`,
    );
  }
}

function decode(bytes: Uint8Array): string {
  const text = decodeText(bytes);
  if (text !== undefined && !text.includes("\0")) return text;
  throw new OvfError(`it is neither UTF-8 nor UTF-16 text, nor a tar archive. ${UNPACK}`);
}

export function isEntity(element: XmlElement): boolean {
  return element.name === "VirtualSystem" || element.name === "VirtualSystemCollection";
}

export function parseDescriptor(source: Uint8Array | string, name: string): Descriptor {
  checkDescriptorSize(source.length, name);
  try {
    // The server receives the text inside a UTF-8 request, whatever the file's encoding was.
    const text = (typeof source === "string" ? source : decode(source))
      .trimStart()
      .replace(/^(<\?xml[^>]*encoding\s*=\s*["'])[^"']*/, "$1UTF-8");
    const envelope = parseOvfXml(text);
    if (envelope.name !== "Envelope") throw new OvfError(`its root element is <${envelope.name}>, not <Envelope>`);
    const content = envelope.children.find(isEntity);
    if (!content) throw new OvfError("it describes no virtual machine");
    translate(envelope, englishMessages(envelope));
    return {
      name,
      text,
      envelope,
      content,
      files: all(envelope, "References", "File").map(readFile),
      networks: all(envelope, "NetworkSection", "Network").map((network) => ({
        name: network.attributes.name ?? "",
        description: textOf(network, "Description"),
      })),
      deploymentOptions: readOptions(envelope),
    };
  } catch (error) {
    if (!(error instanceof OvfError)) throw error;
    throw new OvfError(`${name} is not a usable OVF descriptor or OVA archive: ${error.message}.`);
  }
}

function englishMessages(envelope: XmlElement): Map<string | undefined, string> {
  const bundles = all(envelope, "Strings").filter(({ attributes }) => /^(en|$)/.test(attributes.lang ?? ""));
  return new Map(bundles.flatMap((bundle) => all(bundle, "Msg")).map((msg) => [msg.attributes.msgid, msg.text]));
}

/** Fills in texts that the descriptor gives only by message id. */
function translate(element: XmlElement, messages: Map<string | undefined, string>): void {
  const { msgid } = element.attributes;
  if (msgid && element.text.trim() === "") element.text = messages.get(msgid) ?? "";
  for (const child of element.children) translate(child, messages);
}

function readFile({ attributes }: XmlElement): FileReference {
  const positive = (text: string | undefined): number | undefined => (Number(text) > 0 ? Number(text) : undefined);
  if (!attributes.href) throw new OvfError(`the file reference ${quoted([attributes.id ?? ""])} has no href`);
  return {
    id: attributes.id ?? "",
    href: attributes.href,
    size: positive(attributes.size),
    compression: attributes.compression === "identity" ? undefined : attributes.compression || undefined,
    chunkSize: positive(attributes.chunkSize),
  };
}

function readOptions(envelope: XmlElement): DeploymentOption[] {
  const options = all(envelope, "DeploymentOptionSection", "Configuration");
  const chosen = options.find((option) => isTrue(option.attributes.default)) ?? options[0];
  return options.map((option) => ({
    id: option.attributes.id ?? "",
    label: textOf(option, "Label"),
    description: textOf(option, "Description"),
    isDefault: option === chosen,
  }));
}

/** The id of the option asked for, or of the default when `wanted` is empty. */
export function selectOption({ name, deploymentOptions }: Descriptor, wanted?: string): string | undefined {
  if (!wanted) return deploymentOptions.find((option) => option.isDefault)?.id;
  const ids = deploymentOptions.map((option) => option.id);
  if (ids.includes(wanted)) return wanted;
  throw new OvfError(`${name} has no deployment option ${quoted([wanted])}. Its options are: ${quoted(ids)}.`);
}
