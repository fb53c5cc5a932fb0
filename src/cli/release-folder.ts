/** The unpacked archive that this command runs from, as its launcher names it. The npm package has none. */
export function releaseFolder(): string | undefined {
  return process.env.HOLDFAST_HOME || undefined;
}

/** What the name of a program ends with on this system. */
export const EXE: string = process.platform === "win32" ? ".exe" : "";

const [SYSTEM, PROCESSOR] = [process.platform.replace("win32", "windows"), process.arch.replace("x64", "amd64")];

/** This machine, as the CLIs name it. */
export const PLATFORM = `${SYSTEM}_${PROCESSOR}`;
