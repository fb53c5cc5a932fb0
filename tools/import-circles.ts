/** `imports` maps each node to those that it imports. Gives one circle through each tangle, as a path back to its start. */
export function circlesIn(imports: ReadonlyMap<string, ReadonlySet<string>>): string[][] {
  const circles: string[][] = [];
  const done = new Set<string>();
  const visit = (node: string, path: string[]): void => {
    if (path.includes(node)) circles.push([...path.slice(path.indexOf(node)), node]);
    if (path.includes(node) || done.has(node)) return;
    for (const next of imports.get(node) ?? []) visit(next, [...path, node]);
    done.add(node);
  };
  for (const node of imports.keys()) visit(node, []);
  return circles;
}
