/** Reads UTF-8, or UTF-16 with its byte order mark, as Windows tools write it. Undefined for anything else. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  // Tools that reserve room in an archive pad the file with NULs, of any number.
  const end = bytes.findLastIndex((byte) => byte !== 0) + 1;
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(
      bytes.subarray(0, encoding === "utf-8" ? end : end + (end % 2)),
    );
  } catch {
    return undefined;
  }
}
