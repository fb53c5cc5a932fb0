import type { ResourceDefinition } from "../../schema/definition.ts";
import type { Fields } from "../../schema/fields.ts";
import type { Privileged } from "../../schema/privileged.ts";
import { HttpError, isFault } from "../../vsphere/index.ts";

export function isDenied(error: unknown): boolean {
  if (error instanceof HttpError) return error.isForbidden;
  return isFault(error, "NoPermission") || (error instanceof Error && isDenied(error.cause));
}

/** Lets a read-only role plan with a type that takes more to read: a refresh then keeps what is stored, and says so. */
export function keepingUnreadable<Env>({
  type,
  read,
  readPrivileges,
}: ResourceDefinition<Fields, Env> & Privileged): ResourceDefinition<Fields, Env>["read"] {
  if (!readPrivileges) return read;
  return (it, context) =>
    read(it, context).catch((error: unknown) => {
      if (!context.refreshing || !isDenied(error)) throw error;
      const detail = `Reading it takes ${readPrivileges.join(" and ")}, which this user lacks. The plan goes by the stored values, and shows no drift.`;
      context.report.warn(`${type} ${JSON.stringify(it.id)} was not refreshed`, detail);
      return {};
    });
}
