import {
  create,
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import type { Server, ServerUnaryCall, sendUnaryData } from "@grpc/grpc-js";
import type { Log } from "../engine/server.ts";
import { diagnosticMessages } from "./diagnostics.ts";
import { Provider } from "./generated/protocol_pb.ts";
import { describeError } from "./log.ts";

type Methods = typeof Provider.method;

/** One function for each call that protocol.proto declares. */
export type Handlers = {
  [Name in keyof Methods]: (
    request: MessageShape<Methods[Name]["input"]>,
  ) => Promise<MessageInitShape<Methods[Name]["output"]>>;
};

export function addProviderService(server: Server, handlers: Handlers, log: Log): void {
  for (const method of Provider.methods) {
    const handler = handlers[method.localName as keyof Methods] as (request: unknown) => Promise<object>;
    const answer = async (request: Buffer): Promise<Buffer> => {
      try {
        return serialize(method.output, await handler(fromBinary(method.input, request, { readUnknownFields: false })));
      } catch (error) {
        log("error", `${method.name}: ${describeError(error)}`);
        const detail = `${method.name} failed: ${error instanceof Error ? error.message : error}\n\nThis is a bug in Holdfast. Running with TF_LOG=error shows where.`;
        const diagnostics = diagnosticMessages([{ severity: "error", summary: "Internal provider error", detail }]);
        return serialize(method.output, { diagnostics });
      }
    };
    // gRPC handles only bytes, so that a failure to convert them is a diagnostic like any other.
    server.register(
      `/${Provider.typeName}/${method.name}`,
      async (call: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>) =>
        reply(null, await answer(call.request)),
      (bytes: Buffer) => bytes,
      (bytes: Buffer) => bytes,
      "unary",
    );
  }
}

function serialize(schema: DescMessage, message: object): Buffer {
  const bytes = toBinary(schema, create(schema, message as MessageInitShape<DescMessage>));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
