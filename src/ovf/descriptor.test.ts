import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { descriptorXml, item } from "../../test/support/appliance.ts";
import {
  defaultValues,
  describeAppliance,
  environmentXml,
  exposeProperties,
  OvfError,
  parseDescriptor,
  soleMachine,
} from "./index.ts";
import { all, parseOvfXml } from "./xml.ts";

const GIB = 2 ** 30;
const read = (xml, choices) => describeAppliance(parseDescriptor(xml, "a.ovf"), choices);
const hardware = (xml, choices) => soleMachine(read(xml, choices)).hardware;

describe("hardware", () => {
  it("follows the deployment option", () => {
    const xml = descriptorXml({ config: { firmware: "efi", nestedHVEnabled: "true" } });
    expect(hardware(xml)).toMatchObject({
      cpus: 2,
      memoryMb: 2048,
      guestId: "ubuntu64Guest",
      firmware: "efi",
      nestedHv: true,
    });
    expect(hardware(xml, { deploymentOption: "large" })).toMatchObject({ cpus: 6, memoryMb: 8192 });
    expect(() => read(xml, { deploymentOption: "huge" })).toThrow('Its options are: "small", "large"');
  });

  it("merges items of one instance, and skips range limits", () => {
    const extraItems =
      item({ InstanceID: 2, ResourceType: 4, AllocationUnits: "GigaBytes", VirtualQuantity: 3 }, "small large") +
      item({ InstanceID: 1, ResourceType: 3, VirtualQuantity: 64 }).replace("<Item", '<Item ovf:bound="max"');
    expect(hardware(descriptorXml({ extraItems }))).toMatchObject({ cpus: 2, memoryMb: 3072 });
  });

  it("sizes a disk from a property", () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: OVF's own syntax
    const disks = [{ capacity: 1 }, { capacity: "${data.gb}", file: null }];
    const xml = descriptorXml({ disks, properties: [{ class: "data", key: "gb", type: "int", value: "5" }] });
    expect(hardware(xml).disks).toMatchObject([
      {
        capacityBytes: GIB,
        unit: 0,
        file: "appliance-disk1.vmdk",
        controller: { kind: "scsi", bus: 0, scsiType: "lsilogic" },
      },
      { capacityBytes: 5 * GIB, unit: 1, file: undefined, capacityProperty: "data.gb" },
    ]);
    expect(hardware(xml, { properties: { gb: "9" } }).disks[1].capacityBytes).toBe(9 * GIB);
    expect(hardware(xml, { properties: { gb: undefined } }).disks[1].capacityBytes).toBeUndefined();
  });

  it("describes several VMs, but deploys only one", () => {
    const xml = descriptorXml().replace(
      /<VirtualSystem .*<\/VirtualSystem>/s,
      (vm) => `<VirtualSystemCollection ovf:id="pair">${vm}${vm}</VirtualSystemCollection>`,
    );
    expect(read(xml).machines).toHaveLength(2);
    expect(() => soleMachine(read(xml))).toThrow('"pair" is a vApp');
  });
});

describe("the text", () => {
  const xml = descriptorXml({ networks: ["Réseau 网络"] });
  const utf16 = Buffer.from(`\ufeff${xml.replace("UTF-8", "UTF-16")}`, "utf16le");

  it.each([
    ["a BOM and CRLF", Buffer.from(`\ufeff${xml.replaceAll("\n", "\r\n")}`)],
    ["UTF-16", utf16],
    ["big-endian UTF-16", Buffer.from(utf16).swap16()],
    [
      "other prefixes",
      xml.replace(/\b(ovf|rasd|vmw)(?=[:=][A-Za-z"])/g, "x$1").replace(/<(\/?)(?=[A-Z])/g, "<$1xovf:"),
    ],
  ])("reads the same with %s", (_, variant) => {
    expect(read(variant)).toEqual(read(xml));
    expect(parseDescriptor(variant, "a.ovf").text).toMatch(/^<\?xml version="1.0" encoding="UTF-8"/);
  });

  it.each([
    ['<!DOCTYPE a [<!ENTITY b "c">]><Envelope/>', "DOCTYPE"],
    ["<a>".repeat(101), "100 levels"],
    ["<html/>", "root element is <html>"],
    ["<Envelope/>", "no virtual machine"],
    [xml.slice(0, 900), "not well-formed"],
    [Buffer.from([0x1f, 0x8b, 8]), "neither UTF-8 nor UTF-16"],
  ])("is refused with the cause (%#)", (bad, cause) => {
    expect(() => read(bad)).toThrow(new RegExp(`^a.ovf .*${cause}`));
  });

  it("with any piece cut out is read or refused, never a crash", () => {
    const survives = (at, length) => {
      try {
        expect(read(xml.slice(0, at) + xml.slice(at + length)).machines).toHaveLength(1);
      } catch (error) {
        expect(error).toBeInstanceOf(OvfError);
      }
    };
    fc.assert(fc.property(fc.nat(xml.length), fc.nat(40), survives), { seed: 3, numRuns: 400 });
  });

  it("carries any name and value through the descriptor and the environment", () => {
    const text = fc.string({ unit: fc.constantFrom(..."a <>&\"'\n\r\t$é😀") });
    const carried = (network, value) => {
      const descriptor = parseDescriptor(
        descriptorXml({ networks: [network], properties: [{ key: "k", value }] }),
        "a",
      );
      expect(descriptor.networks[0].name).toBe(network);
      const environment = environmentXml(defaultValues(descriptor, "small"), {
        kind: "VMware ESXi",
        version: "8",
        vendor: "V",
      });
      expect(all(parseOvfXml(environment), "PropertySection", "Property")[0].attributes).toEqual({ key: "k", value });
    };
    fc.assert(fc.property(text, text, carried), { seed: 4, numRuns: 100 });
  });
});

describe("properties", () => {
  it("take the option's default, and never show a password's", () => {
    const xml = descriptorXml({
      properties: [
        { key: "n", value: "1" },
        { key: "p", value: "s3cret", password: true },
      ],
    });
    const varied = xml.replace(/(key="n".*?)\/>/, '$1><Value ovf:value="2" ovf:configuration="large"/></Property>');
    expect(read(varied).properties.map((property) => property.defaultValue)).toEqual(["1", ""]);
    expect(read(varied, { deploymentOption: "large" }).properties[0].defaultValue).toBe("2");
    expect(defaultValues(parseDescriptor(xml, "a"), "small").get("p")).toBe("s3cret");
  });

  it("are exposed one by one", () => {
    const properties = [
      { key: "a", hidden: true, value: "😀 key='x'" },
      { key: "b", hidden: true },
      { key: "c", hidden: true },
    ];
    const xml = descriptorXml({ properties }).replace(' ovf:userConfigurable="false"', "").replaceAll("\n", "\r\n");
    expect(describeAppliance(exposeProperties(parseDescriptor(xml, "a"), ["a", "c"])).properties).toMatchObject([
      { hidden: false, defaultValue: "😀 key='x'" },
      { hidden: true },
      { hidden: false },
    ]);
  });
});
