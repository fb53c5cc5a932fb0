import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { httpDownload } from "../../src/resources/content/download.ts";

/** How the provider reads appliances. */
export const access = { download: httpDownload({ allowUnverifiedTls: false }) };

/** File contents by name, in archive order. */
export type Files = Record<string, Buffer | string>;

export interface TestProperty {
  key: string;
  type?: string;
  value?: string;
  qualifiers?: string;
  password?: boolean;
  hidden?: boolean;
  class?: string;
  instance?: string;
}

export interface TestDisk {
  /** In GiB, or "${property}". */
  capacity: number | string;
  /** The file's name; null for a blank disk. */
  file?: string | null;
  /** Bytes of filler after the VMDK's header. */
  padding?: number;
  gzip?: boolean;
  chunkSize?: number;
}

export interface ApplianceSpec {
  name?: string;
  guestId?: string;
  /** One card on each. */
  networks?: string[];
  /** The first is the default. With none, the VM has 1 CPU and 1 GiB. */
  options?: { id: string; cpus: number; memoryMb: number }[];
  disks?: TestDisk[];
  properties?: TestProperty[];
  transport?: string;
  /** vmw:Config entries, such as { firmware: "efi" }. */
  config?: Record<string, string>;
  /** More <Item> elements. */
  extraItems?: string;
  manifest?: "sha1" | "sha256" | "sha512" | false;
}

const STANDARD = {
  name: "appliance",
  guestId: "ubuntu64Guest",
  networks: ["Network 1"],
  options: [
    { id: "small", cpus: 2, memoryMb: 2048 },
    { id: "large", cpus: 6, memoryMb: 8192 },
  ],
  disks: [{ capacity: 1 }],
  properties: [
    { key: "hostname" },
    { key: "secret", password: true },
    { key: "internal", hidden: true, value: "fixed" },
  ],
  transport: "com.vmware.guestInfo",
  config: {},
  extraItems: "",
  manifest: "sha256",
} satisfies ApplianceSpec;

/** The header and embedded descriptor of a stream-optimized VMDK with no data. */
export function streamOptimizedDisk(capacityBytes: number, padding = 0): Buffer {
  const sectors = capacityBytes / 512;
  const disk = Buffer.alloc(1024 + padding, "filler").fill(0, 0, 1024);
  disk.write("KDMV");
  disk.writeUInt32LE(3, 4); // version
  disk.writeUInt32LE(0x30001, 8); // newline test, compressed grains, markers
  disk.writeBigUInt64LE(BigInt(sectors), 12);
  disk.writeBigUInt64LE(128n, 20); // grain size
  disk.writeBigUInt64LE(1n, 28); // descriptor offset
  disk.writeBigUInt64LE(1n, 36); // descriptor size
  disk.writeUInt32LE(512, 44); // entries in a grain table
  disk.writeBigInt64LE(-1n, 56); // the grain directory is at the end
  disk.writeBigUInt64LE(2n, 64); // overhead
  disk.write("\n \r\n", 73);
  disk.writeUInt16LE(1, 77); // deflate
  const descriptor = [
    "# Disk DescriptorFile",
    "version=1",
    "CID=12345678",
    "parentCID=ffffffff",
    'createType="streamOptimized"',
    `RW ${sectors} SPARSE "disk.vmdk"`,
    'ddb.adapterType = "lsilogic"',
    "",
  ];
  disk.write(descriptor.join("\n"), 512);
  return disk;
}

const escapeXml = (text: unknown) => String(text).replace(/[<>&"\t\r\n]/g, (c) => `&#${c.charCodeAt(0)};`);

function attributes(values: Record<string, unknown>, prefix = "ovf") {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => ` ${prefix}:${name}="${escapeXml(value)}"`).join("");
}

export function item(fields: Record<string, unknown>, configuration?: string) {
  const sorted = Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1));
  const body = sorted.map(([name, value]) => `<rasd:${name}>${escapeXml(value)}</rasd:${name}>`).join("");
  return `<Item${attributes({ configuration })}>${body}</Item>`;
}

function productSections(name: string, properties: TestProperty[]) {
  const sections = new Map<string, string[]>([["", [`<Product>${escapeXml(name)}</Product><Version>1.0</Version>`]]]);
  for (const { class: classId, instance, hidden, type = "string", ...rest } of properties) {
    const section = attributes({ class: classId, instance });
    const property = `<Property${attributes({ ...rest, type, userConfigurable: !hidden })}/>`;
    sections.set(section, [...(sections.get(section) ?? []), property]);
  }
  return [...sections].map(([id, body]) => `<ProductSection${id}><Info/>${body.join("\n")}</ProductSection>`);
}

export function manifestOf(files: Files, algorithm = "sha256") {
  const line = ([name, content]: [string, Buffer | string]) =>
    `${algorithm.toUpperCase()}(${name})= ${createHash(algorithm).update(content).digest("hex")}\n`;
  return Object.entries(files).map(line).join("");
}

/**
 * The descriptor, manifest and disks of an appliance. With no arguments: one 1 GiB disk, "Network 1", the options
 * small (2 CPUs, 2 GiB) and large (6, 8), and the properties hostname, secret (a password) and internal (hidden).
 */
export function applianceFiles(spec: ApplianceSpec = {}): Files {
  const { name, guestId, networks, options, disks, properties, transport, config, extraItems, manifest } = {
    ...STANDARD,
    ...spec,
  } as Required<ApplianceSpec>;
  const stored: Files = {};
  const references = disks.map(({ capacity, file, padding, gzip, chunkSize }, index) => {
    if (file === null) return "";
    const href = file ?? `${name}-disk${index + 1}.vmdk`;
    const plain = streamOptimizedDisk((Number(capacity) || 1) * 2 ** 30, padding);
    const content = gzip ? gzipSync(plain) : plain;
    if (!chunkSize) stored[href] = content;
    for (let part = 0; chunkSize && part * chunkSize < content.length; part++) {
      stored[`${href}.${String(part).padStart(9, "0")}`] = content.subarray(part * chunkSize, (part + 1) * chunkSize);
    }
    const compression = gzip ? "gzip" : undefined;
    return `<File${attributes({ id: `file${index}`, href, size: content.length, compression, chunkSize })}/>`;
  });
  const declaredDisks = disks.map(({ capacity, file }, index) => {
    const format = "http://www.vmware.com/interfaces/specifications/vmdk.html#streamOptimized";
    const fileRef = file === null ? undefined : `file${index}`;
    return `<Disk${attributes({ diskId: `vmdisk${index}`, capacity, capacityAllocationUnits: "byte * 2^30", fileRef, format })}/>`;
  });
  const configurations = options.map(
    ({ id }, index) =>
      `<Configuration${attributes({ id, default: index === 0 || undefined })}><Label>${escapeXml(id)}</Label><Description/></Configuration>`,
  );
  const items = [
    ...(options.length > 0 ? options : [{ id: undefined, cpus: 1, memoryMb: 1024 }]).flatMap(
      ({ id, cpus, memoryMb }) => [
        item({ ElementName: "CPU", InstanceID: 1, ResourceType: 3, VirtualQuantity: cpus }, id),
        item(
          {
            AllocationUnits: "byte * 2^20",
            ElementName: "Memory",
            InstanceID: 2,
            ResourceType: 4,
            VirtualQuantity: memoryMb,
          },
          id,
        ),
      ],
    ),
    item({ Address: 0, ElementName: "SCSI controller 0", InstanceID: 3, ResourceSubType: "lsilogic", ResourceType: 6 }),
    ...disks.map((_, index) =>
      item({
        AddressOnParent: index,
        ElementName: `Hard disk ${index + 1}`,
        HostResource: `ovf:/disk/vmdisk${index}`,
        InstanceID: 100 + index,
        Parent: 3,
        ResourceType: 17,
      }),
    ),
    ...networks.map((network, index) =>
      item({
        AutomaticAllocation: true,
        Connection: network,
        ElementName: `Network adapter ${index + 1}`,
        InstanceID: 200 + index,
        ResourceSubType: "VmxNet3",
        ResourceType: 10,
      }),
    ),
  ];
  const cim = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2";
  const descriptor = `<?xml version="1.0" encoding="UTF-8"?>
<Envelope xmlns="http://schemas.dmtf.org/ovf/envelope/1" xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1"
  xmlns:rasd="${cim}/CIM_ResourceAllocationSettingData" xmlns:vssd="${cim}/CIM_VirtualSystemSettingData"
  xmlns:vmw="http://www.vmware.com/schema/ovf">
<References>${references.join("\n")}</References>
<DiskSection><Info/>${declaredDisks.join("\n")}</DiskSection>
<NetworkSection><Info/>${networks.map((network) => `<Network${attributes({ name: network })}/>`).join("\n")}</NetworkSection>
${options.length > 0 ? `<DeploymentOptionSection><Info/>${configurations.join("\n")}</DeploymentOptionSection>` : ""}
<VirtualSystem${attributes({ id: name })}><Info/><Name>${escapeXml(name)}</Name>
${productSections(name, properties).join("\n")}
<OperatingSystemSection ovf:id="94" vmw:osType="${guestId}"><Info/></OperatingSystemSection>
<VirtualHardwareSection${attributes({ transport: transport || undefined })}><Info/>
<System><vssd:ElementName>Hardware</vssd:ElementName><vssd:InstanceID>0</vssd:InstanceID><vssd:VirtualSystemType>vmx-13</vssd:VirtualSystemType></System>
${items.join("\n")}${extraItems}
${Object.entries(config)
  .map(([key, value]) => `<vmw:Config ovf:required="false"${attributes({ key, value }, "vmw")}/>`)
  .join("\n")}
</VirtualHardwareSection>
</VirtualSystem>
</Envelope>
`;
  const head = { [`${name}.ovf`]: descriptor };
  return { ...head, ...(manifest && { [`${name}.mf`]: manifestOf({ ...head, ...stored }, manifest) }), ...stored };
}

export function descriptorXml(spec: ApplianceSpec = {}): string {
  return String(Object.values(applianceFiles(spec))[0]);
}

export function archiveOf(files: Files): Promise<Buffer> {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name, mtime: new Date(0) }, content);
  archive.finalize();
  return buffer(archive);
}

/** Writes files into a directory, and returns the path of the first. */
export function writeFiles(directory: string, files: Files): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return join(directory, Object.keys(files)[0] ?? "");
}

/** Writes `<name>.ova`, by default appliance.ova, and returns its path. */
export async function writeOva(directory: string, spec: ApplianceSpec = {}): Promise<string> {
  return writeFiles(directory, { [`${spec.name ?? STANDARD.name}.ova`]: await archiveOf(applianceFiles(spec)) });
}

export type Route = Buffer | string | ((response: ServerResponse, request: IncomingMessage) => void);

/** Sends the first bytes of a file, then nothing more. */
export function stallAfter(content: Buffer, bytes: number): Route {
  return (response) => response.writeHead(200, { "content-length": content.length }).write(content.subarray(0, bytes));
}

/** Serves files on loopback. Routes may be changed while it runs. */
export async function serveFiles(routes: Record<string, Route>) {
  const requests: { name: string; url: string; headers: IncomingMessage["headers"] }[] = [];
  const server = createServer((request, response) => {
    const url = request.url ?? "";
    const name = decodeURIComponent(url.slice(1).replace(/\?.*/, ""));
    requests.push({ name, url, headers: request.headers });
    const route = routes[name];
    if (typeof route === "function") route(response, request);
    else if (route === undefined) response.writeHead(404).end();
    else response.writeHead(200, { "content-length": Buffer.byteLength(route) }).end(route);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    requests,
    url: (name: string) => `${origin}/${name.split("/").map(encodeURIComponent).join("/")}`,
    close: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
