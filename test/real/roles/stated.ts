/** Every privilege that a type or any of its arguments names, under any condition. */
export function statedBy(it): string[] {
  const { privileges = [], readPrivileges = [], privilegesIf = {}, privilegesByValue = {}, fields = {} } = it;
  const conditional = Object.values<string[]>({ ...privilegesIf, ...privilegesByValue }).flat();
  return [...privileges, ...readPrivileges, ...conditional, ...Object.values(fields).flatMap(statedBy)];
}
