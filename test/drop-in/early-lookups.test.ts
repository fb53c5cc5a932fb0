import { expect, onTestFinished, test } from "vitest";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

test("one run makes a host group, and looks it up by a literal name", async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const { cluster } = await sandbox.ids();
  const [{ value: host }] = (await sandbox.object(cluster)).host;
  const group = `name = "rack-a"\ncompute_cluster_id = "${cluster}"`;
  const tf = await workspace(sandbox, { prelude: false });
  const { warnings } = await tf.apply(`
    resource "vsphere_compute_cluster_host_group" "it" {\n${group}\nhost_system_ids = ["${host}"]\n}
    data "vsphere_compute_cluster_host_group" "it" {\n${group}\n}`);
  expect(warnings).toEqual([expect.stringContaining('no host group "rack-a"')]);
  expect(tf.state("data.vsphere_compute_cluster_host_group.it")).toMatchObject({ id: "rack-a", host_system_ids: [] });

  expect((await tf.apply()).warnings).toEqual([]);
  expect(tf.state("data.vsphere_compute_cluster_host_group.it").host_system_ids).toEqual([host]);
});
