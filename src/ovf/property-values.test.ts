import { describe, expect, it } from "vitest";
import { checkValue, propertyFromApi, resolveProperties, typeFromApi } from "./index.ts";
import { typeFromOvf } from "./property-type.ts";

it.each([
  ["string(2..3)", ["string", "MinLen(2),MaxLen(3)"], ["ab", "😀😀😀", ""], ["a", "abcd"]],
  ['string["a,b", "q\\"r"]', ["string", 'ValueMap{"a,b", "q\\"r"}'], ["a,b", 'q"r'], ["a", "A,B"]],
  ["password(8..)", ["string", "MinLen(8)", true], ["12345678"], ["hunter2"]],
  ["int(0..255)", ["uint8", ""], ["0", "255"], ["-1", "256", "1.5", "0x1"]],
  ["int", ["int", ""], ["-2147483648"], ["2147483648"]],
  ["int(0..18446744073709551615)", ["uint64", ""], ["18446744073709551615"], ["18446744073709551616"]],
  ["real(-1.5..1.5)", ["real32", "MinValue(-1.5) MaxValue(1.5)"], ["-1.5", "1", ".5e-1"], ["1.6", "NaN"]],
  ["boolean", ["boolean", ""], ["True", "false"], ["yes", "1"]],
  ["ip:VM Network", ["string", "Ip('VM Network')"], ["10.0.0.1", "fd00::1"], ["10.0.0.256", "10.0.0.1/24"]],
  ["string", ["string", ""], ["two\nlines\n", "x".repeat(65_535)], ["x".repeat(65_536), "a\0b"]],
])("checks %s in both notations", (api, [type, qualifiers, password = false], good, bad) => {
  for (const parsed of [typeFromApi(api), typeFromOvf(type, qualifiers, password)]) {
    for (const value of good) expect(checkValue(parsed, value)).toBeUndefined();
    for (const value of bad) expect(checkValue(parsed, value)).toMatch(/^must /);
  }
});

describe("resolveProperties", () => {
  const properties = [
    { classId: "vami", id: "ip0", instanceId: "A" },
    { classId: "vami", id: "ip0", instanceId: "B" },
    { classId: "app", id: "ssh", type: "boolean" },
    { id: "secret", type: "password(8..)" },
    { id: "internal", userConfigurable: false },
  ].map((info) => propertyFromApi({ userConfigurable: true, ...info }));

  it("takes bare and qualified ids, and unknown values", () => {
    expect(resolveProperties(properties, { ssh: "true", "vami.ip0.B": undefined })).toMatchObject({
      values: [
        { name: "ssh", id: "app.ssh", value: "True" },
        { id: "vami.ip0.B", value: undefined },
      ],
      errors: [],
    });
  });

  it.each([
    [{ ip0: "x" }, '"vami.ip0.A", "vami.ip0.B"'],
    [{ ssh: "True", internal: "x" }, '"internal" is not user-configurable'],
    [{ nope: "x" }, '"app.ssh", "secret". Set vapp.allow_new_properties'],
    [{ ssh: "True", "app.ssh": "True" }, 'also set as "ssh"'],
    [{ secret: "hunter2" }, /^The vApp property "secret" must be a password of at least 8 characters\.$/],
  ])("blames only the key at fault in %o", (configured, message) => {
    const { errors } = resolveProperties(properties, configured);
    expect(errors).toHaveLength(1);
    expect(errors[0].message).toMatch(message);
  });

  it("opens hidden and new properties on request", () => {
    const { values } = resolveProperties(
      properties,
      { internal: "1", fresh: "2" },
      { allowHidden: true, allowNew: true },
    );
    expect(values).toMatchObject([{ property: { hidden: true } }, { id: "fresh", property: undefined }]);
  });
});
