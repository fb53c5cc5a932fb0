/** The ids of privileges in one group: `privileges("Folder", "Create Delete")`. */
export function privileges(group: string, names: string): string[] {
  return names.split(" ").map((name) => `${group}.${name}`);
}
