/** The faults that SOAP services answer with. They are matched by type, because their text is localized. */
import type * as pbm from "./generated/pbm.ts";
import type * as vim from "./generated/vim.ts";
import { type DataTypeName, type DataTypes, isA } from "./types.ts";
import type { MoRef } from "./values.ts";

export class Fault extends Error {
  override readonly name = "Fault";
  readonly fault: vim.MethodFault;

  /** `operation` says what was refused, as in "CloneVM_Task". */
  constructor({ fault, localizedMessage }: vim.LocalizedMethodFault, operation: string) {
    const lines = new Set(explain({ fault, localizedMessage }));
    super(`${operation} failed with ${fault?._type ?? "a fault"}${lines.size ? ": " : "."}${[...lines].join("\n")}`);
    this.fault = fault ?? { _type: "MethodFault" };
  }
}

/** The faults that one carries: its cause, and those that types such as NoCompatibleHost have fields for. */
function nestedIn(fault: vim.MethodFault | undefined): vim.LocalizedMethodFault[] {
  return Object.values(fault ?? {})
    .flat()
    .filter((value) => isA(value, "LocalizedMethodFault"));
}

function nameOf(object: MoRef | undefined): string {
  return object ? `${object.type} ${object.value}` : "the object";
}

function missingPrivileges(fault: vim.NoPermission): string[] {
  const listed = (fault.missingPrivileges ?? []).map(
    ({ entity, privilegeIds }) => [entity, privilegeIds?.join(", ")] as const,
  );
  return (listed.length > 0 ? listed : [[fault.object, fault.privilegeId] as const])
    .filter(([, privileges]) => privileges)
    .map(([object, privileges]) => `The user lacks the privilege ${privileges} on ${nameOf(object)}.`);
}

function missingPolicyPrivileges({ missingPrivileges = [] }: pbm.PbmFaultNoPermission): string[] {
  return missingPrivileges.map(({ profileId, privilegeIds = [] }) => {
    const where = profileId ? ` on the storage policy ${profileId.uniqueId}` : "";
    return `The user lacks the privilege ${privilegeIds.join(", ")}${where}.`;
  });
}

/** The fault's plain fields, which hold what a terse or absent message leaves out. */
function particulars(fault: vim.MethodFault | undefined, said: string): string[] {
  const facts = Object.entries(fault ?? {}).flatMap(([key, value]) => {
    const text = typeof value !== "object" ? String(value) : "type" in value && "value" in value ? value.value : "";
    return key === "_type" || /password/i.test(key) || said.includes(text) ? [] : [`${key}: ${text}`];
  });
  return facts.length > 0 ? [`(${facts.join(", ")})`] : [];
}

export function explain({ fault, localizedMessage }: vim.LocalizedMethodFault): string[] {
  const messages = [localizedMessage, ...(fault?.faultMessage ?? []).map(({ message }) => message)];
  const lines = messages.map((message) => message?.trim() ?? "").filter((message) => message !== "");
  const isDenied = isA(fault, "NoPermission") && !isA(fault as object, "NotAuthenticated");
  const details = isDenied ? missingPrivileges(fault) : particulars(fault, lines.join("\n"));
  const ofPolicies = isA(fault as object, "PbmFaultNoPermission")
    ? missingPolicyPrivileges(fault as pbm.PbmFaultNoPermission)
    : [];
  return [...lines, ...details, ...ofPolicies, ...nestedIn(fault).flatMap(explain)];
}

/** The fault of that type, or of a subtype, in an error or anywhere among its causes. */
export function faultOf<Name extends DataTypeName>(error: unknown, name: Name): DataTypes[Name] | undefined {
  const family = (fault: vim.MethodFault): object[] => [
    fault,
    ...nestedIn(fault).flatMap((each) => family(each.fault)),
  ];
  if (error instanceof Fault) return family(error.fault).find((fault): fault is DataTypes[Name] => isA(fault, name));
  return error instanceof Error ? faultOf(error.cause, name) : undefined;
}

export function isFault(error: unknown, name: DataTypeName): boolean {
  return faultOf(error, name) !== undefined;
}

/** From 8.0 Update 2 the storage policy service has a fault of its own for this, which is no NoPermission. */
export function lacksPrivilege(error: unknown): boolean {
  return isFault(error, "NoPermission") || isFault(error, "PbmFaultNoPermission");
}
