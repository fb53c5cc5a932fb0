import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ProviderServer, TypeSchema } from "../engine/server.ts";
import { type Attribute, type Block, type Common, type Fields, flagsOf } from "../schema/fields.ts";
import {
  type AttributeSchema,
  type BlockSchema,
  type IdentitySchemaReplySchema,
  type NestedBlockSchema,
  Nesting,
  type SchemaReplySchema,
  type SchemaSchema,
  TextFormat,
} from "./generated/protocol_pb.ts";

type SchemaMessage = MessageInitShape<typeof SchemaSchema>;

export function schemaReply(server: ProviderServer): MessageInitShape<typeof SchemaReplySchema> {
  return {
    provider: schemaMessage(server.provider),
    resources: schemaMessages(server.resources),
    dataSources: schemaMessages(server.dataSources),
    lists: schemaMessages(server.lists),
    actions: Object.fromEntries([...server.actions].map(([name, action]) => [name, { schema: schemaMessage(action) }])),
    // The first lets a destroy plan carry warnings. The second spares all but a run's first process this call.
    capabilities: { planDestroy: true, getProviderSchemaOptional: true, generateResourceConfig: true },
  };
}

export function identitySchemas(server: ProviderServer): MessageInitShape<typeof IdentitySchemaReplySchema> {
  const identities = [...server.identities].map(([type, { fields }]) => {
    const attributes = Object.entries(fields).map(([name, field]) => ({
      ...attributeMessage(name, field as Attribute),
      optionalForImport: true,
    }));
    return [type, { attributes }];
  });
  return { identities: Object.fromEntries(identities) };
}

function schemaMessages(types: ReadonlyMap<string, TypeSchema>): Record<string, SchemaMessage> {
  return Object.fromEntries([...types].map(([name, schema]) => [name, schemaMessage(schema)]));
}

function schemaMessage(schema: TypeSchema): SchemaMessage {
  return { version: BigInt(schema.version), block: blockMessage(schema) };
}

function blockMessage(block: Common & { fields: Fields }): MessageInitShape<typeof BlockSchema> {
  const fields = Object.entries(block.fields);
  return {
    attributes: fields.flatMap(([name, field]) =>
      field.kind === "attribute" && !isSingleBlock(field) ? attributeMessage(name, field) : [],
    ),
    blocks: fields.flatMap(([name, field]) => {
      if (field.kind === "block") return nestedBlockMessage(name, field);
      return isSingleBlock(field) ? singleBlockMessage(name, field) : [];
    }),
    ...documentation(block),
  };
}

/** An attribute that is one object, such as `timeouts`, is written as a block. Its value travels the same way. */
function isSingleBlock({ type }: Attribute): boolean {
  return type[0] === "object";
}

function singleBlockMessage(
  name: string,
  { doc, elements = {} }: Attribute,
): MessageInitShape<typeof NestedBlockSchema> {
  return { name, block: blockMessage({ doc, fields: elements }), nesting: Nesting.SINGLE };
}

function attributeMessage(name: string, attribute: Attribute): MessageInitShape<typeof AttributeSchema> {
  return {
    name,
    type: Buffer.from(JSON.stringify(attribute.type)),
    sensitive: attribute.sensitive,
    writeOnly: attribute.writeOnly,
    ...flagsOf(attribute),
    ...documentation(attribute),
  };
}

function nestedBlockMessage(name: string, block: Block): MessageInitShape<typeof NestedBlockSchema> {
  return {
    name,
    block: blockMessage(block),
    nesting: block.nesting === "list" ? Nesting.LIST : Nesting.SET,
    min: BigInt(block.min ?? 0),
    max: BigInt(block.max ?? 0),
  };
}

function documentation({ doc, deprecated }: Common): { doc: string; docFormat: TextFormat; deprecated: boolean } {
  return { doc, docFormat: TextFormat.MARKDOWN, deprecated: deprecated !== undefined };
}
