// A case's `privileges` file is what the incumbent takes, and test/switching runs the case with no more.
// `-u` records them anew. To add a case, give it an empty file first.
import { test } from "vitest";
import { cases } from "../support/incumbent.ts";
import { prepareCase } from "../switching/case-runner.ts";
import { incumbentMirror } from "./incumbent-mirror.ts";

test.concurrent.for(cases.filter(({ privileges }) => privileges))(
  "$name takes the recorded privileges",
  async (recorded, { onTestFinished, expect }) => {
    const { sandbox, tf } = await prepareCase(recorded, { mirror: incumbentMirror(), grant: { role: "Admin" } });
    onTestFinished(() => sandbox.stop());
    for (const { hcl } of recorded.steps) await tf.apply(hcl, "-parallelism=1");
    await tf.destroy("-parallelism=1");
    const used = Object.keys((await sandbox.takePrivilegeRecord()).Used).filter((id) => !id.startsWith("System."));
    await expect(used.map((id) => `${id}\n`).join("")).toMatchFileSnapshot(recorded.privilegesFile);
  },
);
