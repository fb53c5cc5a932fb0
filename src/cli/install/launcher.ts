import manifest from "../../../package.json" with { type: "json" };

/** The file by which an installed provider is recognised as ours. */
export const LOADER_FILE = "holdfast.cjs";
export const PLUGIN_FILE = "plugin.cjs";
export const ENGINE_FILE = "engine.cjs";

const OLDEST_NODE = manifest.engines.node.replace(">=", "");
const [MAJOR, MINOR] = OLDEST_NODE.split(".");
const NEEDS_NODE = `Holdfast needs Node.js ${OLDEST_NODE} or later`;
const REMEDY = "Put one on the PATH, or set HOLDFAST_NODE to its path.";

// Neither script holds anything of the installing machine, so that one lock file hash serves a whole team.
// Both complain on stdout, because that is what the CLIs show when a plugin does not start.

/** What the CLI runs. */
export const LAUNCHER = `#!/bin/sh
node=\${HOLDFAST_NODE:-node}
if ! command -v "$node" >/dev/null 2>&1; then
  echo "${NEEDS_NODE}, and cannot find $node. ${REMEDY}"
  exit 1
fi
exec "$node" "\${0%/*}/${LOADER_FILE}"
`;

/** Stands apart from the bundle, in old syntax, because an old Node could not even parse the bundle. */
export const LOADER = `var version = process.versions.node.split(".").map(Number);
if (version[0] > ${MAJOR} || (version[0] === ${MAJOR} && version[1] >= ${MINOR})) {
  require("./${PLUGIN_FILE}");
} else {
  console.log("${NEEDS_NODE}, but " + process.execPath + " is " + process.version + ". ${REMEDY}");
  process.exitCode = 1;
}
`;
