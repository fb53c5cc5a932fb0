import { ChangedSincePlanError } from "../../gate/gate.ts";
import { isSameDisk, liveDisks } from "../disks/live.ts";
import type { VmState } from "../fields.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { sameMac } from "../nics/fields.ts";
import { bindNics, liveCards } from "../nics/live.ts";
import { deletionOf, describeDisk, isPlanned } from "./entries.ts";

/** The gate would stop at the call itself, by when the VM may have been shut down for nothing. */
export function refuseChangesSincePlan(job: Job, prior: VmState, machine: Machine): void {
  const { wanted, targets } = job;
  const disks = liveDisks(machine.config);
  const gone = prior.disk.find(
    (disk) => isPlanned("delete_disk", wanted, deletionOf(disk)) && !disks.some((live) => isSameDisk(disk, live)),
  );
  if (gone) throw new ChangedSincePlanError(`The ${describeDisk(gone)} has left the VM since the plan`);

  const { dropped } = bindNics(job, liveCards(machine.devices), targets.networks);
  const stranger = dropped.find(
    ({ macAddress }) => macAddress && !prior.network_interface.some((nic) => sameMac(nic.mac_address, macAddress)),
  );
  if (stranger)
    throw new ChangedSincePlanError(`${stranger.macAddress} has taken the place of a network interface since the plan`);

  const asksGuest = isPlanned("restart", wanted, "shuts") || isPlanned("power_off", wanted, "shuts");
  if (asksGuest && machine.power !== "off" && machine.guest["guest.toolsRunningStatus"] !== "guestToolsRunning")
    throw new ChangedSincePlanError("VMware Tools have stopped since the plan, which did not say to cut the power");
}
