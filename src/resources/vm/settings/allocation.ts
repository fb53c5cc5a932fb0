import { int, oneOf } from "../../../schema/attributes.ts";
import { SHARE_LEVELS } from "../shares.ts";
import { vm } from "./mapper.ts";

export const allocationFields = {
  cpu_limit: int({ doc: "Most CPU, in MHz; -1 for no limit.", default: -1, min: -1, api: vm("cpuAllocation.limit") }),
  cpu_reservation: int({
    doc: "Guaranteed CPU, in MHz.",
    privileges: ["VirtualMachine.Config.Resource"],
    default: 0,
    min: 0,
    api: vm("cpuAllocation.reservation"),
  }),
  cpu_share_level: oneOf(SHARE_LEVELS, {
    doc: "Priority for CPU.",
    default: "normal",
    api: vm("cpuAllocation.shares.level"),
  }),
  cpu_share_count: int({
    doc: "CPU shares, when the level is `custom`.",
    inherited: true,
    min: 0,
    api: vm("cpuAllocation.shares.shares"),
  }),
  memory_limit: int({
    doc: "Most memory, in MiB; -1 for no limit.",
    default: -1,
    min: -1,
    api: vm("memoryAllocation.limit"),
  }),
  memory_reservation: int({
    doc: "Guaranteed memory, in MiB.",
    privileges: ["VirtualMachine.Config.Resource"],
    default: 0,
    min: 0,
    api: vm("memoryAllocation.reservation"),
  }),
  memory_share_level: oneOf(SHARE_LEVELS, {
    doc: "Priority for memory.",
    default: "normal",
    api: vm("memoryAllocation.shares.level"),
  }),
  memory_share_count: int({
    doc: "Memory shares, when the level is `custom`.",
    inherited: true,
    min: 0,
    api: vm("memoryAllocation.shares.shares"),
  }),
};
