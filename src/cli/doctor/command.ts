import { parseArgs } from "node:util";
import manifest from "../../../package.json" with { type: "json" };
import { calledModules } from "../configuration/files.ts";
import { releaseFolder } from "../release-folder.ts";
import { examine } from "./checks.ts";
import { readConfiguration } from "./configuration.ts";
import { roleFor } from "./role.ts";

const HELP = `Usage: holdfast doctor [options]

Run it in a root module. It says which provider each module really gets, checks the connection, the certificate, the
server's release and the login, and lists the privileges that the configuration needs and the user lacks. Settings
come from the provider block, where they are plain values, and otherwise from the VSPHERE_* environment variables.

It changes nothing, and its report holds no password. It exits with 1 if a check fails.

Options:
  --alias NAME  Use the provider block with this alias
  --on PATH     Look for privileges only on this object, such as /dc1/vm/team. Repeat it for several
  --role        Check nothing, and print a vsphere_role with what the configuration needs. It takes no server
  -h, --help    Show this help`;

const INDENT = " ".repeat(19);

export async function doctor(args: string[]): Promise<number> {
  const { values } = parseArgs({
    args,
    options: {
      alias: { type: "string" },
      on: { type: "string", multiple: true },
      role: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  if (values.role) {
    if (values.alias || values.on)
      throw new Error("--role covers the whole configuration. Leave out --alias and --on.");
    console.log(await role());
    return 0;
  }
  const runtime = releaseFolder() ? "released executable" : `Node ${process.versions.node}`;
  console.log(`Holdfast ${manifest.version}, ${runtime}, ${process.platform} ${process.arch}\n`);
  let failed = false;
  await examine(values, (outcome, check, ...lines) => {
    failed ||= outcome === "FAIL";
    console.log(`${outcome.padEnd(6)}${check}`.padEnd(INDENT.length) + lines.join(`\n${INDENT}`));
  });
  return failed ? 1 : 0;
}

async function role(): Promise<string> {
  const [missing] = (await calledModules()).missing;
  if (missing) throw new Error(`the module ${missing} is not installed, so its needs are unknown. Run init first.`);
  const { uses } = await readConfiguration();
  if (uses.size === 0) throw new Error("this directory has no vSphere configuration. Run it in a root module.");
  return roleFor(uses);
}
