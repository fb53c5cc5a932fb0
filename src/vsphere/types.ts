/** Static types that are derived from the generated ones, and the guard that narrows them. */
import type * as pbm from "./generated/pbm.ts";
import type * as vim from "./generated/vim.ts";
import type * as vsan from "./generated/vsan.ts";
import { isSubtype } from "./wire/table.ts";

export interface DataTypes extends vim.DataTypes, pbm.DataTypes, vsan.DataTypes {}
export type DataTypeName = keyof DataTypes;
export type ManagedTypeName = keyof vim.ManagedTypes;

/** Whether a data object is of the named type or of one of its subtypes. */
export function isA<Name extends DataTypeName>(object: unknown, name: Name): object is DataTypes[Name] {
  const type = (object as { _type?: unknown } | null | undefined)?._type;
  return typeof type === "string" && isSubtype(type, name);
}

export type ArgsOf<Method> = Method extends { args: infer Args } ? Args : never;
export type ResultOf<Method> = Method extends { result: infer Result } ? Result : never;
export type TaskResultOf<Method> = Method extends { task: infer Result } ? Result : never;
export type TaskName<Methods> = {
  [N in keyof Methods]: Methods[N] extends { task: unknown } ? N : never;
}[keyof Methods];

/** A method's arguments, which may be left out when none is required, and then the options of the call. */
export type CallTail<Method, Options> =
  Record<string, never> extends ArgsOf<Method>
    ? [args?: ArgsOf<Method>, options?: Options]
    : [args: ArgsOf<Method>, options?: Options];

type ValueAt<Owner, Path extends string> = Path extends `${infer Head}.${infer Rest}`
  ? Head extends keyof Owner
    ? ValueAt<NonNullable<Owner[Head]>, Rest>
    : never
  : Path extends keyof Owner
    ? NonNullable<Owner[Path]>
    : never;

type Existing<Owner, Path extends string> = Path extends unknown
  ? [ValueAt<Owner, Path>] extends [never]
    ? never
    : Path
  : never;

/** A list of property paths, which compiles only if the type has each of them. */
export type Paths<Type extends ManagedTypeName, Path extends string> = readonly Path[] &
  NoInfer<readonly Existing<vim.ManagedTypes[Type], Path>[]>;

/** What a read of those paths gives. */
export type Properties<Type extends ManagedTypeName, Path extends string> = {
  [Each in Path]?: ValueAt<vim.ManagedTypes[Type], Each> | undefined;
};
