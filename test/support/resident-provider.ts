// The real provider in a process that outlives a CLI command. Each command gets a new engine and so a new login,
// but is spared the three to five launches that otherwise make up most of its cost.
import tls from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { answersOf, listCalls } from "../../src/plugin/answers.ts";
import { addProviderService } from "../../src/plugin/service.ts";
import { createServer } from "../../src/provider.ts";

// Parsing the system's authorities again for each login would be a third of this process's work.
const { createSecureContext } = tls;
let parsed = {};
tls.createSecureContext = (options) => {
  if (!options?.ca) return createSecureContext(options);
  if (!isDeepStrictEqual(options, parsed.options)) parsed = { options, context: createSecureContext(options) };
  return parsed.context;
};

const quiet = () => {};
let engine = createServer(quiet);

/** The CLI configures a provider once for each phase, and would have launched a new one each time. */
async function configure(config) {
  await engine.close();
  engine = createServer(quiet);
  return engine.configure(config);
}

const provider = new Proxy(
  {},
  { get: (_, name) => (name === "configure" ? configure : (engine[name].bind?.(engine) ?? engine[name])) },
);
const lifetime = { changing: (change) => change() };
const server = new Server({ "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 });
const answers = answersOf(provider, quiet);

process.on("message", async (command) => {
  await engine.close();
  engine = createServer(quiet);
  if (command.cwd) {
    process.chdir(command.cwd);
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, command.env);
  }
  process.send("ready");
});
process.on("disconnect", () => process.exit());
listCalls(answers).then((calls) => {
  addProviderService(server, calls, answers, lifetime);
  server.bindAsync(`unix:${process.argv[2]}`, ServerCredentials.createInsecure(), () => process.send("ready"));
});
