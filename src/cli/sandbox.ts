import { once } from "node:events";
import { parseArgs } from "node:util";
import { launchSandbox, type SandboxOptions } from "./sandbox-process.ts";

const HELP = `Usage: holdfast sandbox [options]

Starts a simulated vCenter on loopback, prints the variables that point Terraform at it, and runs until Ctrl-C.
Nothing is kept afterwards. With the npm package, the first run builds it, which needs Go 1.25 or later.

Options:
  --esx                  Be a standalone ESXi host
  --awkward              Be as awkward as a real site: vSAN, a busy DRS, a rate limit and more
  --api-version VERSION  Be this release, such as 5.5, 6.7 or 7.0.3 (default 8.0.3)
  --port PORT            Listen on this port (default: a free one)
  --latency-ms MS        Delay every request
  --shell SHELL          Print the variables for sh or powershell (default: powershell on Windows, else sh)
  -h, --help             Show this help
`;

type Assignment = (name: string, value: string) => string;

export const SHELLS: ReadonlyMap<string, Assignment> = new Map<string, Assignment>([
  ["sh", (name, value) => `export ${name}='${value.replaceAll("'", "'\\''")}'`],
  // PowerShell also ends a string at a typographic quote.
  ["powershell", (name, value) => `$env:${name} = '${value.replace(/['\u2018-\u201b]/g, "$&$&")}'`],
]);

type Options = SandboxOptions & { assignment: Assignment };

function wholeNumber(flag: string, text: string | undefined, most: number): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text) || Number(text) > most) {
    throw new Error(`--${flag} must be a whole number from 0 to ${most}, not "${text}".`);
  }
  return Number(text);
}

function parseOptions(args: string[]): Options | "help" {
  const { values } = parseArgs({
    args,
    options: {
      esx: { type: "boolean" },
      awkward: { type: "boolean" },
      "api-version": { type: "string" },
      port: { type: "string" },
      "latency-ms": { type: "string" },
      shell: { type: "string", default: process.platform === "win32" ? "powershell" : "sh" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return "help";
  const assignment = SHELLS.get(values.shell);
  if (!assignment) throw new Error(`--shell must be ${[...SHELLS.keys()].join(" or ")}, not "${values.shell}".`);
  return {
    assignment,
    esx: values.esx,
    awkward: values.awkward,
    apiVersion: values["api-version"],
    port: wholeNumber("port", values.port, 65_535),
    latencyMs: wholeNumber("latency-ms", values["latency-ms"], 60_000),
  };
}

async function serve({ assignment, ...options }: Options): Promise<number> {
  const running = await launchSandbox(options);
  const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  for (const [name, value] of Object.entries(running.env)) {
    process.stdout.write(`${assignment(name, value)}\n`);
  }
  process.stderr.write("\nThe sandbox is running. Paste these lines into another shell. Ctrl-C stops it.\n");
  if (!(await Promise.race([interrupted, running.exited]))) throw new Error("The sandbox ended unexpectedly.");
  await running.stop();
  return 0;
}

/** The `holdfast sandbox` command. Returns the exit code. */
export async function sandbox(args: string[]): Promise<number> {
  try {
    const options = parseOptions(args);
    if (options !== "help") return await serve(options);
    process.stdout.write(HELP);
    return 0;
  } catch (error) {
    process.stderr.write(`holdfast sandbox: ${error instanceof Error ? error.message : error}\n`);
    return 1;
  }
}
