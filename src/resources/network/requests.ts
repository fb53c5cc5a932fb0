/** Whether a request would change nothing. */
export function isBlank(spec: object): boolean {
  return Object.values(spec).every((value) => value === undefined || (Array.isArray(value) && value.length === 0));
}
