/** The parts of glibc that the runtime needs, for systems that have another C library or none. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Entry, sha256 } from "../../src/cli/install/package-files.ts";
import { fetchPackage } from "../programs.ts";
import type { PlatformName } from "./platforms.ts";

/** conda-forge repacks this build of AlmaLinux's. From 2.34 on, libc itself looks names up in files and DNS. */
export const GLIBC_BUILD = "2.34-125.el9_5.8.alma.1";
export const GLIBC_SOURCE = `https://repo.almalinux.org/vault/9.5/BaseOS/Source/Packages/glibc-${GLIBC_BUILD}.src.rpm`;

const LIBRARIES = ["libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0"];

/** `hash` is that of the loader and the libraries, one after another. */
const SYSROOTS = {
  linux_amd64: {
    condaPackage: "sysroot_linux-64=2.34=h087de78_3",
    folder: "x86_64-conda-linux-gnu",
    loader: "ld-linux-x86-64.so.2",
    hash: "008e205243b85627e31b1e5c70868bbe74c814a54fcf2983b113f138512d938c",
  },
  linux_arm64: {
    condaPackage: "sysroot_linux-aarch64=2.34=h96c1060_3",
    folder: "aarch64-conda-linux-gnu",
    loader: "ld-linux-aarch64.so.1",
    hash: "fc3180aabcd9953d6e772d744af6a9a33694257e53627c75d1261248eabd264c",
  },
};

type Linux = keyof typeof SYSROOTS;

export function isLinux(platform: PlatformName): platform is Linux {
  return platform in SYSROOTS;
}

function sysroot(platform: Linux): string {
  const { condaPackage, folder } = SYSROOTS[platform];
  const root = join(fetchPackage(`glibc-${GLIBC_BUILD}-${platform}`, condaPackage), folder, "sysroot");
  if (!existsSync(root)) throw new Error(`${root} is missing. Delete the folder above it, and try again.`);
  return root;
}

export function glibcFiles(platform: Linux): Entry[] {
  const { loader, hash } = SYSROOTS[platform];
  const folder = join(sysroot(platform), "lib64");
  const entries = [
    { name: "lib/ld.so", data: readFileSync(join(folder, loader)), executable: true },
    ...LIBRARIES.map((name) => ({ name: `lib/${name}`, data: readFileSync(join(folder, name)) })),
  ];
  const found = sha256(Buffer.concat(entries.map(({ data }) => data)));
  if (found !== hash) throw new Error(`${folder} is not the pinned glibc: its hash is ${found}.`);
  return entries;
}

/** `COPYING.LIB` is the LGPL, and `LICENSES` has the notices of glibc's other authors. */
export function glibcLicence(name: "COPYING.LIB" | "LICENSES"): string {
  return readFileSync(join(sysroot("linux_amd64"), "usr/share/licenses/glibc", name), "utf8");
}
