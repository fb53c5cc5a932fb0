import { int, stringList } from "./attributes.ts";
import type { Attribute, Fields } from "./fields.ts";

type Twins<F extends Fields, K extends keyof F & string> = {
  [N in K as `${N}_wo`]: Attribute<NonNullable<(F[N] & Attribute)["value"]> | null>;
} & { [N in K as `${N}_wo_version`]: Attribute<number | null> } & {
  [N in K as NonNullable<(F[N] & Attribute)["value"]> extends string ? never : `${N}_wo_keys`]: Attribute<
    string[] | null
  >;
};

/** An argument that reaches the provider and is never stored. Outside a twin, read it from `config`. */
export function writeOnly<T>(attribute: Attribute<T>): Attribute<T | null> {
  // Its value is never shown. A sensitive mark would only keep the whole resource out of a module's outputs.
  const { type, doc, sensitive = false } = attribute;
  return { kind: "attribute", mode: "setting", writeOnly: true, sensitive, type, doc };
}

/**
 * Gives each named string or map `X` a write-only twin `X_wo`, sent again whenever `X_wo_version` changes.
 * `validate`, `create` and `update` find the secret in `X`, and `update` sees a rotation as a change of `X`.
 * Everywhere else `X` is without it, even if `X` is required.
 */
export function withWriteOnly<F extends Fields, const K extends keyof F & string>(
  fields: F,
  ...names: K[]
): F & Twins<F, K> {
  const twins = names.map((name) => twinsOf(name, fields[name] as Attribute));
  return Object.assign({}, fields, ...twins);
}

function twinsOf(name: string, plain: Attribute): Fields {
  const isMap = plain.type !== "string";
  const doc = isMap
    ? `More entries of \`${name}\`, whose values stay out of state and plans.`
    : `Instead of \`${name}\`, to keep it out of state and plans.`;
  const { privileges = [], privilegesIf = {} } = plain;
  return {
    [name]: { ...plain, twinned: true },
    [`${name}_wo`]: { ...writeOnly({ ...plain, doc }), needs: [`${name}_wo_version`], privileges, privilegesIf },
    [`${name}_wo_version`]: int({
      doc: `Change this number whenever a value in \`${name}_wo\` changes, which no plan can see.`,
      setting: true,
      change: plain.change,
      needs: isMap ? [] : [`${name}_wo`],
    }),
    ...(isMap && {
      [`${name}_wo_keys`]: stringList({ doc: `The keys of \`${name}_wo\`, without their values.`, computed: true }),
    }),
  };
}
