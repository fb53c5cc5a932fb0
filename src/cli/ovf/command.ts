import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { describeAppliance, OvfError, parseSource, readDescriptor } from "../../ovf/index.ts";
import { httpDownload } from "../../resources/content/download.ts";
import { configuration } from "./configuration.ts";
import { printable, summary } from "./summary.ts";

const HELP = `Usage: holdfast ovf [options] FILE_OR_URL

Shows the networks, deployment options, disks and properties of an .ovf or .ova, and a configuration that deploys
it. The summary is made of comments, so the output can be saved as a .tf file. Only the descriptor is read.

Options:
  --deployment-option ID        Describe this option rather than the default
  --json                        Print the description as JSON
  --allow-unverified-ssl-cert   Do not verify the certificate of the URL's server
  -h, --help                    Show this help
`;

const OPTIONS = {
  "deployment-option": { type: "string" },
  json: { type: "boolean" },
  "allow-unverified-ssl-cert": { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

function usageError(message: string): number {
  process.stderr.write(`holdfast ovf: ${message}\n\n${HELP}`);
  return 2;
}

async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.help) {
    process.stdout.write(HELP);
    return 0;
  }
  const [location] = positionals;
  if (!location || positionals.length > 1) return usageError("give one file or URL.");

  const source = parseSource(location);
  const allowUnverifiedTls = values["allow-unverified-ssl-cert"] ?? false;
  const descriptor = await readDescriptor(source, { download: httpDownload({ allowUnverifiedTls }) });
  const appliance = describeAppliance(descriptor, { deploymentOption: values["deployment-option"] });
  if (values.json) {
    const { networks, deploymentOptions, files } = descriptor;
    const description = { ...appliance, networks, deploymentOptions, files };
    process.stdout.write(`${JSON.stringify(description, (_, value) => value ?? null, 2)}\n`);
    return 0;
  }
  const comments = summary(descriptor, appliance).map((line) => `# ${printable(line)}`.trimEnd());
  // An absolute path still works when the output is saved in another directory.
  const origin = typeof source === "string" ? resolve(source) : source;
  const blocks = appliance.isCollection ? [] : configuration(appliance, origin, allowUnverifiedTls);
  process.stdout.write(`${[comments.join("\n"), ...blocks].join("\n\n")}\n`);
  return 0;
}

export async function ovf(args: string[]): Promise<number> {
  try {
    return await run(args);
  } catch (error) {
    if (error instanceof TypeError && "code" in error && String(error.code).startsWith("ERR_PARSE_ARGS")) {
      return usageError(error.message);
    }
    if (!(error instanceof OvfError)) throw error;
    process.stderr.write(`holdfast ovf: ${printable(error.message)}\n`);
    return 1;
  }
}
