import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import {
  access,
  applianceFiles,
  archiveOf,
  descriptorXml,
  manifestOf,
  serveFiles,
  stallAfter,
  streamOptimizedDisk,
  writeFiles,
} from "../../../test/support/appliance.ts";
import { OvfError, readDescriptor, withPackage } from "../index.ts";

const root = mkdtempSync(join(tmpdir(), "holdfast-package-"));
const scratch = () => mkdtempSync(join(root, "case-"));
const servers = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));
afterAll(() => rmSync(root, { recursive: true }));

async function serve(routes) {
  const server = await serveFiles(routes);
  servers.push(server);
  return { ...server, at: (name) => new URL(server.url(name)) };
}

function readDisks(source, using = access) {
  return withPackage(source, using, async ({ descriptor, files }) => {
    await files.check(descriptor.files);
    const disks = [];
    for (const file of descriptor.files) disks.push(await buffer((await files.open(file)).body));
    await files.verify();
    return disks;
  });
}

/** A download that yields the content in pieces of one size. */
const inPieces = (content, step) => ({
  download: async () => ({
    status: 200,
    size: undefined,
    body: (async function* () {
      for (let at = 0; at < content.length; at += step) yield content.subarray(at, at + step);
    })(),
  }),
});
const injected = new URL("http://127.0.0.1/in-memory");
const reversed = (files) => Object.fromEntries(Object.entries(files).reverse());
const disk = (padding = 0) => streamOptimizedDisk(2 ** 30, padding);

const forms = {
  "local directory": async (files) => writeFiles(scratch(), files),
  "local archive": async (files) => writeFiles(scratch(), { "a.ovf": await archiveOf(files) }),
  "local archive, reversed": async (files) => writeFiles(scratch(), { "A.OVA": await archiveOf(reversed(files)) }),
  "gzipped archive, reversed": async (files) =>
    writeFiles(scratch(), { a: gzipSync(await archiveOf(reversed(files))) }),
  "archive with bytes after its end": async (files) =>
    writeFiles(scratch(), { a: Buffer.concat([await archiveOf(files), Buffer.alloc(777, "signed")]) }),
  "remote directory": async (files) => (await serve(files)).at(Object.keys(files)[0]),
  "remote archive": async (files) => (await serve({ get: await archiveOf(files) })).at("get"),
  "remote archive, reversed": async (files) => (await serve({ get: await archiveOf(reversed(files)) })).at("get"),
  "local archive, manifest last": async (files) => writeFiles(scratch(), { a: await archiveOf(manifestLast(files)) }),
  "remote archive, manifest last": async (files) => (await serve({ a: await archiveOf(manifestLast(files)) })).at("a"),
};

function manifestLast({ "appliance.mf": manifest, ...rest }) {
  return manifest ? { ...rest, "appliance.mf": manifest } : rest;
}

describe.each(Object.entries(forms))("%s", (_, place) => {
  it("yields plain, gzip and chunked disks in the order asked", async () => {
    const disks = [
      { capacity: 1, file: "my disk #1 100%.vmdk", padding: 300_000 },
      { capacity: 1, gzip: true, padding: 5 },
      { capacity: 1, chunkSize: 512 },
      { capacity: 1, gzip: true, chunkSize: 50, padding: 7 },
    ];
    const read = await readDisks(await place(applianceFiles({ disks })));
    expect(read.map((bytes) => bytes.toString("hex"))).toEqual([300_000, 5, 0, 7].map((n) => disk(n).toString("hex")));
  });

  it("uses real sizes, and decodes an escaped href", async () => {
    const xml = descriptorXml({ disks: [{ capacity: 1, file: "a%20b.vmdk" }] });
    expect(await readDisks(await place({ "X Y.OVF": xml, "a b.vmdk": disk(9) }))).toEqual([disk(9)]);
  });

  it.each(["sha1", "sha256", "sha512"])("names a disk whose %s is wrong", async (manifest) => {
    const files = { ...applianceFiles({ manifest }), "appliance-disk1.vmdk": disk(1) };
    await expect(readDisks(await place(files))).rejects.toThrow(/appliance-disk1.vmdk.* does not match its SHA/);
  });

  it("reads a padded descriptor, and a padded UTF-16 manifest", async () => {
    const files = { "appliance.ovf": `${descriptorXml()}\0\0\0`, "appliance-disk1.vmdk": disk() };
    const manifest = Buffer.concat([Buffer.from(`\ufeff${manifestOf(files)}`, "utf16le"), Buffer.alloc(3)]);
    expect(await readDisks(await place({ ...files, "appliance.mf": manifest }))).toEqual([disk()]);
    const edited = { ...files, "appliance-disk1.vmdk": disk(1), "appliance.mf": manifest };
    await expect(readDisks(await place(edited))).rejects.toThrow("does not match");
  });

  it("notices an edited descriptor", async () => {
    const files = { ...applianceFiles(), "appliance.ovf": descriptorXml({ guestId: "otherGuest" }) };
    await expect(readDisks(await place(files))).rejects.toThrow(/appliance.ovf.* does not match/);
  });

  it("names a missing disk or chunk", async () => {
    const files = applianceFiles({ disks: [{ capacity: 1, chunkSize: 400 }] });
    delete files["appliance-disk1.vmdk.000000002"];
    await expect(readDisks(await place(files))).rejects.toThrow("appliance-disk1.vmdk.000000002");
    await expect(readDisks(await place({ "a.ovf": descriptorXml() }))).rejects.toThrow("appliance-disk1.vmdk");
  });
});

describe("archives", () => {
  it.each(["v7", "ustar", "pax"])("may be in tar's %s format, with decomposed names", async (format) => {
    const [directory, name] = [scratch(), "café.vmdk"];
    const files = { "a.ovf": descriptorXml({ disks: [{ capacity: 1, file: name }] }), [name.normalize("NFD")]: disk() };
    expect(await readDisks(writeFiles(directory, files))).toEqual([disk()]);
    execFileSync("tar", [`--format=${format}`, "-cf", "a.ova", ...Object.keys(files)], { cwd: directory });
    expect(await readDisks(join(directory, "a.ova"))).toEqual([disk()]);
  });

  it.each([7, 512, 2 ** 20])("may end anywhere after their last file, in pieces of %i", async (step) => {
    const whole = await archiveOf({ "a.ovf": descriptorXml(), "appliance-disk1.vmdk": "disk\0\0" });
    const end = whole.lastIndexOf("disk\0\0") + 6;
    const endings = [end, end + 1, whole.length - 700, whole.length - 1].map((length) => whole.subarray(0, length));
    for (const content of [...endings, Buffer.concat([whole, Buffer.alloc(5000, "x")])])
      expect(await readDisks(injected, inPieces(content, step))).toEqual([Buffer.from("disk\0\0")]);
    await expect(readDisks(injected, inPieces(whole.subarray(0, end - 1), step))).rejects.toThrow("is truncated");
  });

  it("of another kind are refused with the remedy", async () => {
    const zip = Buffer.concat([Buffer.from("PK\x03\x04"), Buffer.alloc(600, "\0z")]);
    await expect(readDisks(writeFiles(scratch(), { "a.ova": zip }))).rejects.toThrow("unpack it first");
  });

  it("may hold a directory, macOS companions and upper-case suffixes", async () => {
    const files = { "A.OVF": descriptorXml(), "appliance-disk1.vmdk": disk() };
    const members = { "._A.OVF": "junk", ...files, "A.MF": manifestOf(files).replaceAll("\n", "\r\n") };
    const nested = Object.fromEntries(Object.entries(members).map(([name, content]) => [`./vm/${name}`, content]));
    expect(await readDisks(injected, inPieces(await archiveOf(nested), 100))).toEqual([disk()]);
  });

  it("are downloaded once, and leave no temporary file", async () => {
    const spool = scratch();
    vi.stubEnv("TMPDIR", spool);
    const server = await serve({
      a: await archiveOf(reversed(applianceFiles({ disks: [{ capacity: 1 }, { capacity: 1 }] }))),
    });
    await readDisks(server.at("a")).finally(() => vi.unstubAllEnvs());
    expect(server.requests).toHaveLength(1);
    expect(readdirSync(spool)).toEqual([]);
  });

  it("give the same disks in any order of members and any size of read", async () => {
    const files = applianceFiles({
      disks: [
        { capacity: 1, padding: 3 },
        { capacity: 1, chunkSize: 600 },
      ],
    });
    const orders = fc.shuffledSubarray(Object.entries(files), { minLength: Object.keys(files).length });
    const same = async (order, step) => {
      const archive = await archiveOf(Object.fromEntries(order));
      expect(await readDisks(injected, inPieces(archive, step))).toEqual([disk(3), disk()]);
    };
    await fc.assert(fc.asyncProperty(orders, fc.integer({ min: 30, max: 9000 }), same), { seed: 1, numRuns: 40 });
  });

  it("cut or corrupted anywhere give the right disk or a clear error", async () => {
    const archive = await archiveOf(applianceFiles());
    const sound = async (at, cut) => {
      const damaged = cut ? archive.subarray(0, at) : Buffer.from(archive).fill(archive[at] ^ 1, at, at + 1);
      const outcome = await readDisks(injected, inPieces(damaged, 700)).catch((error) => error);
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(OvfError);
      else expect(outcome).toEqual([disk()]);
    };
    await fc.assert(fc.asyncProperty(fc.nat(archive.length - 1), fc.boolean(), sound), { seed: 2, numRuns: 200 });
  });

  it("name the member that is cut short", async () => {
    const archive = await archiveOf(applianceFiles());
    const path = writeFiles(scratch(), { "cut.ova": archive.subarray(0, -1500) });
    await expect(readDisks(path)).rejects.toThrow(/appliance-disk1.vmdk in .*cut.ova is truncated/);
  });
});

describe("downloads", () => {
  const large = () => archiveOf(applianceFiles({ disks: [{ capacity: 1, padding: 500_000 }] }));

  it("stop once the descriptor is read", async () => {
    const server = await serve({ a: stallAfter(await large(), 20_000) });
    expect((await readDescriptor(server.at("a"), access)).networks).toMatchObject([{ name: "Network 1" }]);
  });

  it("name the file that stalls, or whose connection drops", async () => {
    const content = await large();
    const drop = (response) => response.writeHead(200).write(content.subarray(0, 20_000), () => response.destroy());
    const server = await serve({ stall: stallAfter(content, 20_000), silent: () => {}, drop });
    const impatient = { ...access, stallMs: 1000 };
    await Promise.all([
      expect(readDisks(server.at("stall"), impatient)).rejects.toThrow(/appliance-disk1.vmdk.*stalled/),
      expect(readDisks(server.at("silent"), impatient)).rejects.toThrow(/silent: it stalled/),
      expect(readDisks(server.at("drop"))).rejects.toThrow(/Cannot download .*drop/),
    ]);
  });

  it("keep a URL's secrets out of errors, and from the target of a redirect", async () => {
    const mirror = await serve({});
    const server = await serve({ a: (response) => response.writeHead(302, { location: mirror.url("b") }).end() });
    const url = Object.assign(server.at("a"), { username: "me", password: "p@ss", search: "token=t0p" });
    await expect(readDescriptor(url, access)).rejects.toThrow(
      `Cannot download ${server.url("a")}: the server answered HTTP 404.`,
    );
    expect(server.requests[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
    expect(mirror.requests[0].headers.authorization).toBeUndefined();
  });
});

describe("limits", () => {
  const referring = (file) => descriptorXml({ disks: [{ capacity: 1, file }] });

  it("keep references inside the descriptor's directory", async () => {
    const directory = scratch();
    const outside = writeFiles(directory, { "outside.vmdk": disk(), "vm/keep": "" });
    symlinkSync(outside, join(directory, "vm/link.vmdk"));
    const onWindows = ["..\\outside.vmdk", "a%5c..%5c..%5coutside.vmdk", "D:\\disk.vmdk", "\\disk.vmdk"];
    const elsewhere = ["../outside.vmdk", "%2e%2e/outside.vmdk", outside, `file://${outside}`, "link.vmdk"];
    for (const href of [...elsewhere, ...onWindows]) {
      const path = writeFiles(directory, { "vm/a.ovf": referring(href) });
      await expect(readDisks(path)).rejects.toThrow("outside its own directory");
    }
  });

  it("keep references on the descriptor's origin", async () => {
    const other = await serve({ disk: disk() });
    for (const href of [other.url("disk"), `file://${writeFiles(scratch(), { disk: disk() })}`]) {
      const server = await serve({ "a.ovf": referring(href) });
      await expect(readDisks(server.at("a.ovf"))).rejects.toThrow("outside its own server");
    }
    expect(other.requests).toEqual([]);
  });

  it("refuse a descriptor over 32 MB", async () => {
    const path = writeFiles(scratch(), { "big.ovf": "<Envelope>" });
    truncateSync(path, 33 * 2 ** 20);
    await expect(readDescriptor(path, access)).rejects.toThrow(/big.ovf .* 32 MB/);
    await expect(readDescriptor(injected, inPieces(Buffer.alloc(33 * 2 ** 20), 2 ** 20))).rejects.toThrow("32 MB");
  });
});
