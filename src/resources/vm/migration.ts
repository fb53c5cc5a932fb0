/** A standalone host cannot move a VM's files. */
export function whenMoved(id: string, { stored }: { stored: unknown }): string | false {
  return Boolean(id && stored) && id !== stored && "vCenter to move";
}
