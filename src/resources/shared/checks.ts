export function notBlank(text: string): string | undefined {
  return text.trim() === "" ? "must not be empty" : undefined;
}
