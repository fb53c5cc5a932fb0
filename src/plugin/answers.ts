import { create, type DescMessage, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import type { Log, ProviderServer } from "../engine/server.ts";
import { allCalls } from "./calls.ts";
import { diagnosticMessages } from "./diagnostics.ts";
import { Provider } from "./generated/protocol_pb.ts";
import type { Methods } from "./handlers.ts";
import { describeError } from "./log.ts";
import type { Answers, Call } from "./service.ts";

type Handler = (request: unknown, send: (event: object) => void) => Promise<object | undefined>;

/** Turns the bytes of a request into those of its replies. A failure to convert them is a diagnostic like any other. */
export function answersOf(provider: ProviderServer, log: Log): Answers {
  const handlers = allCalls(provider);
  return {
    async answer(name, request, send) {
      const method = Provider.method[name as keyof Methods];
      const handler = handlers[name as keyof Methods] as Handler;
      const sendMessage = (message: object): void => send(serialize(method.output, message));
      try {
        const reply = await handler(fromBinary(method.input, request, { readUnknownFields: false }), sendMessage);
        if (reply) sendMessage(reply);
      } catch (error) {
        log("error", `${method.name}: ${describeError(error)}`);
        const detail = `${method.name} failed: ${error instanceof Error ? error.message : error}\n\nThis is a bug in Holdfast. Running with TF_LOG=error shows where.`;
        const diagnostics = diagnosticMessages([{ severity: "error", summary: "Internal provider error", detail }]);
        // An action's event has its diagnostics one level down.
        sendMessage({ diagnostics, completed: { diagnostics } });
      }
    },
    stop: () => provider.stop(),
    close: () => provider.close(),
  };
}

/** The protocol's calls, with the replies that never change. */
export async function listCalls(answers: Answers): Promise<Call[]> {
  const { getProviderSchema, getResourceIdentitySchemas, applyResourceChange } = Provider.method;
  const calls: Call[] = [];
  for (const method of Provider.methods) {
    const call: Call = {
      name: method.localName,
      path: `/${Provider.typeName}/${method.name}`,
      streams: method.methodKind === "server_streaming",
      changes: method === applyResourceChange,
    };
    if (method === getProviderSchema || method === getResourceIdentitySchemas)
      await answers.answer(call.name, Buffer.alloc(0), (reply) => {
        call.reply = reply.toString("base64");
      });
    calls.push(call);
  }
  return calls;
}

function serialize(schema: DescMessage, message: object): Buffer {
  const bytes = toBinary(schema, create(schema, message as MessageInitShape<DescMessage>));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
