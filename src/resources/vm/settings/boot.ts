import { bool, int, oneOf } from "../../../schema/attributes.ts";
import { vm } from "./mapper.ts";

export const bootFields = {
  firmware: oneOf(["bios", "efi"], {
    doc: "Firmware; `bios` on a blank VM.",
    inherited: true,
    change: "restart",
    api: vm("firmware"),
  }),
  efi_secure_boot_enabled: bool({
    doc: "Turns on EFI secure boot; off on a blank VM.",
    inherited: true,
    change: "restart",
    api: vm("bootOptions.efiSecureBootEnabled"),
  }),
  boot_delay: int({
    doc: "Milliseconds to wait before booting.",
    default: 0,
    min: 0,
    api: vm("bootOptions.bootDelay"),
  }),
  boot_retry_enabled: bool({
    doc: "Tries again when no boot device is found.",
    default: false,
    api: vm("bootOptions.bootRetryEnabled"),
  }),
  boot_retry_delay: int({
    doc: "Milliseconds between those tries.",
    default: 10000,
    min: 0,
    api: vm("bootOptions.bootRetryDelay"),
  }),
};
