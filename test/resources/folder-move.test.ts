import { onTestFinished, test } from "vitest";
import { lifecycle } from "../support/lifecycle.ts";
import { startSandbox } from "../support/sandbox.ts";

test("a folder moves to a new name that one of its old siblings has", async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  await sandbox.govc("folder.create", "/DC0/vm/old", "/DC0/vm/old/web", "/DC0/vm/new");
  const at = (path) => `path = "${path}"\ntype = "vm"\ndatacenter_id = "datacenter-1"`;
  await lifecycle(sandbox, {
    "vsphere_folder.moved": {
      create: at("old/draft"),
      created: { name: "draft", parent: "old" },
      edit: at("new/web"),
      edited: { name: "web", parent: "new" },
      async observe({ id }) {
        const found = await sandbox.object(id);
        return found ? { name: found.name, parent: (await sandbox.object(found.parent.value)).name } : undefined;
      },
      importId: "/DC0/vm/new/web",
      importBody: at("new/web"),
      remove: ({ id }) => sandbox.govc("object.destroy", `Folder:${id}`),
    },
  });
});
