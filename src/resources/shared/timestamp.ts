/** A time as the incumbent writes it in state: `2026-01-31 08:15:00.25 +0000 UTC`. */
export function stateTimestamp(time: string | Date): string {
  const [day, clock = ""] = new Date(time).toISOString().split("T");
  return `${day} ${clock.replace(/\.?0*Z$/, "")} +0000 UTC`;
}
