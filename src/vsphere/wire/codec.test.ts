import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { UnsupportedError } from "../errors.ts";
import { Fault, faultOf, isFault } from "../fault.ts";
import { DATA, METHODS } from "../generated/table.ts";
import { redactJson, redactXml } from "../session/redaction.ts";
import { changesServer } from "../soap.ts";
import { isA } from "../types.ts";
import { moRef, typed } from "../values.ts";
import { decode, NUMBER_TYPES } from "./decode.ts";
import { encodeElement, encodeRequest } from "./encode.ts";
import { dataType, methodEntry } from "./table.ts";
import { releaseName, serviceDialect, vimDialect } from "./versions.ts";
import { parseReply } from "./xml.ts";

const latest = vimDialect(["9.1.1.0"]);
const old = vimDialect(["5.5"]);
const encode = (value, type, dialect = latest) => encodeElement("x", value, type, "x", dialect);
const namesIn = (table) =>
  table
    .trim()
    .split("\n")
    .map((line) => line.split(" ")[0]);

describe("encoding", () => {
  test("fields go in declared order, base first, with false, zero and empty kept", () => {
    const device = { capacityInKB: 0, _type: "VirtualDisk", unitNumber: undefined, key: -1 };
    expect(
      encode({ deviceChange: [{ device }], cpuHotAddEnabled: false, annotation: "" }, "VirtualMachineConfigSpec"),
    ).toBe(
      "<x><annotation></annotation><cpuHotAddEnabled>false</cpuHotAddEnabled><deviceChange>" +
        '<device xsi:type="VirtualDisk"><key>-1</key><capacityInKB>0</capacityInKB></device></deviceChange></x>',
    );
  });

  test.each([
    ["a<b", '<x xsi:type="xsd:string">a&lt;b</x>'],
    [true, '<x xsi:type="xsd:boolean">true</x>'],
    [5, '<x xsi:type="xsd:int">5</x>'],
    [typed("long", 5), '<x xsi:type="xsd:long">5</x>'],
    [typed("long", 2 ** 63), '<x xsi:type="xsd:long">9223372036854775807</x>'],
    [["a"], '<x xsi:type="ArrayOfString"><string>a</string></x>'],
    [moRef("Folder", "f"), '<x xsi:type="ManagedObjectReference" type="Folder">f</x>'],
  ])("an untyped slot states the type of %j", (value, xml) => expect(encode(value, "anyType")).toBe(xml));

  test("what cannot be sent is refused by name, without showing the text", () => {
    expect(() => encode({ value: "s3cret\0", plainText: true }, "CustomizationPassword")).toThrow(
      /^CustomizationPassword.value contains the character U\+0000, which/,
    );
    expect(() => encode({ key: 1, capacityInKB: 1 }, "VirtualDevice")).toThrow(/no field capacityInKB/);
    expect(() => encode({ numCPUs: 1.5 }, "VirtualMachineConfigSpec")).toThrow(/numCPUs must be a whole number/);
    expect(() => encode({ numCPUs: 2 ** 31 }, "VirtualMachineConfigSpec")).toThrow(/numCPUs cannot be/);
  });

  test("what is newer than the server is left out at its default, and refused otherwise", () => {
    expect(encode({ efiSecureBootEnabled: false }, "VirtualMachineBootOptions", old)).toBe("<x></x>");
    expect(encode({ sharing: "sharingNone" }, "VirtualDiskFlatVer2BackingInfo", old)).toBe("<x></x>");
    expect(() => encode({ efiSecureBootEnabled: true }, "VirtualMachineBootOptions", old)).toThrow(
      "VirtualMachineBootOptions.efiSecureBootEnabled needs vSphere 6.5 or later, and this server is 5.5.",
    );
    expect(() => encode({ _type: "VirtualTPM", key: 1 }, "VirtualDevice", old)).toThrow(/VirtualTPM needs vSphere 6.7/);
    expect(() => encodeRequest(methodEntry("vim.InstantClone_Task"), moRef("a", "b"), {}, old)).toThrow(
      UnsupportedError,
    );
  });

  test("any value of any type in the table survives a round trip", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."a <>&\"'\r\n\t]é😀") });
    const arbitrary = (type, depth) => {
      if (type === "boolean") return fc.boolean();
      if (NUMBER_TYPES.has(type)) return type === "long" ? fc.maxSafeInteger() : fc.integer({ min: -128, max: 127 });
      if (type === "ManagedObjectReference") return fc.record({ type: fc.constant("Folder"), value: text });
      if (type === "anyType") return fc.oneof(text, fc.boolean(), fc.maxSafeInteger());
      const entry = dataType(type);
      if (!entry) return text;
      const fields = [...entry.fields.values()].filter(({ since }) => depth > 0 && latest.has(since));
      const shape = fields.map(({ name, type, array }) => {
        const item = arbitrary(type, depth - 1);
        return [name, array ? fc.array(item, { minLength: 1, maxLength: 2 }) : item];
      });
      return fc.record({ ...Object.fromEntries(shape), _type: fc.constant(type) }, { requiredKeys: ["_type"] });
    };
    const types = namesIn(DATA).filter((name) => latest.has(dataType(name).since));
    const values = fc.constantFrom(...types).chain((type) => arbitrary(type, 2));
    const roundTrip = async (value) => {
      expect(decode(await parseReply(encode(value, "anyType")), "anyType")).toEqual(value);
    };
    await fc.assert(fc.asyncProperty(values, roundTrip), { seed: 1, numRuns: 500 });
  });
});

test("decoding skips unknown fields, and reads an unknown subtype as its base", async () => {
  const xml = '<x xsi:type="VirtualFutureDevice"><key>7</key><novelty>1</novelty></x>';
  expect(decode(await parseReply(xml), "VirtualDevice")).toEqual({ _type: "VirtualDevice", key: 7 });
  expect(isA({ _type: "VirtualVmxnet3" }, "VirtualEthernetCard")).toBe(true);
  expect(isA({ _type: "VirtualVmxnet3" }, "VirtualDisk")).toBe(false);
});

test.each([
  [["uA046D008", "8.0.2.0", "6.5"], "8.0.2.0", "8.0.2.0"],
  [["12.0.0.0"], "9.1.1.0", "9.1.1.0"],
  [["7.0", "6.0"], "7.0.0.0", "7.0.0.0"],
  [["6.0", "5.5"], "6.0", "2.0"],
  [["5.5", "5.1"], "5.5", "1.0"],
])("a server that offers %j is spoken to in %s, and its PBM in %s", (offered, vim, pbm) => {
  expect(vimDialect(offered).soapAction).toBe(`"urn:vim25/${vim}"`);
  expect(serviceDialect("pbm", vimDialect(offered)).soapAction).toBe(`"urn:pbm/${pbm}"`);
});

test("versions have the names that people know", () => {
  expect(["7.0.0.0", "7.0.3.0", "6.0", "8.0.0.1", "vsan/vSAN_7.0U1"].map(releaseName)).toEqual([
    "7.0",
    "7.0.3",
    "6.0",
    "8.0",
    "7.0U1",
  ]);
});

test("no method that changes the server is taken for a read", () => {
  const verbs = /Destroy|Remove|Delete|Add|Set|Update|Reconfig|Clone|Power|Move|Rename|Import|Apply|Create/;
  const reads = namesIn(METHODS)
    .map((name) => name.split(".")[1])
    .filter((name) => !changesServer(name));
  const suspects = reads.filter(
    (name) => verbs.test(name) && !/^(Pbm)?(Query|Check|Retrieve|Get|Validate)|View$|Collector|Filter$/.test(name),
  );
  expect(suspects.sort()).toEqual([
    "AcquireCloneTicket",
    "CancelWaitForUpdates",
    "CreateDescriptor",
    "CreateImportSpec",
    "WaitForUpdates",
    "WaitForUpdatesEx",
  ]);
  expect(["InstallIoFilter_Task", "CloneVM_Task", "VsanClusterReconfig", "PbmCreate"].every(changesServer)).toBe(true);
});

test("a fault is matched through its causes, and says everything that the server said", () => {
  const denied = {
    _type: "NoPermission",
    object: moRef("Datastore", "datastore-1"),
    privilegeId: "Datastore.AllocateSpace",
  };
  const faultCause = { _type: "LocalizedMethodFault", fault: denied, localizedMessage: "Permission denied." };
  const fault = {
    _type: "FileLocked",
    file: "[ds] a.vmdk",
    faultCause,
    faultMessage: [{ key: "k", message: "Held by host 2." }],
  };
  const error = new Fault({ fault, localizedMessage: "Locked." }, "CloneVM_Task");
  expect(error.message.split("\n")).toEqual([
    "CloneVM_Task failed with FileLocked: Locked.",
    "Held by host 2.",
    "(file: [ds] a.vmdk)",
    "Permission denied.",
    "The user lacks the privilege Datastore.AllocateSpace on Datastore datastore-1.",
  ]);
  expect(isFault(new Error("wrapped", { cause: error }), "FileFault")).toBe(true);
  expect(faultOf(error, "SecurityError")).toBe(denied);
  expect(isFault(error, "NotFound")).toBe(false);
});

test("debug files hide every field that the API marks as secret, and free-form values", () => {
  const marked = [...(DATA + METHODS).matchAll(/(\w+):(?:string|base64Binary)(?:\[])?!/g)].map(([, name]) => name);
  expect(marked.length).toBeGreaterThan(10);
  for (const name of [...marked.filter((name) => name !== "id"), "value", "userdata"]) {
    expect(redactXml(`<a><${name} xsi:type="xsd:string">one\ntw0</${name}></a>`), name).not.toContain("tw0");
  }
  expect(redactXml("<a><key>s3cret</key><loginTime>1</loginTime><b>session[s3cret]1</b></a>")).not.toContain("s3cret");
  expect(redactXml("<AcquireGenericServiceTicketResponse><returnval><id>s3cret</id>")).not.toContain("s3cret");
  for (const url of [
    "*/ha-nfc/s3cret/a.vmdk",
    "esx/nfc/s3cret/a.vmdk",
    "vc/cls/data/s3cret/a",
    "u:s3cret@h/a?sig=s3cret",
  ]) {
    expect(redactXml(`<url>https://${url}</url>`)).toMatch(/^<url>https:(?!.*s3cret).*<\/url>$/);
    expect(redactJson(`{"uri":"https://${url}"}`)).not.toContain("s3cret");
  }
  expect(redactXml("<a><key>guestinfo.x</key></a>")).toContain("guestinfo.x");
  expect(redactJson('{"value":"s3cret","spec":{"password":"s3cret","name":"n"}}')).toMatch(/^(?!.*s3cret).*"n"/s);
});
