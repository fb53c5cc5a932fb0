export type Criterion<L, R> = (left: L, right: R, leftIndex: number, rightIndex: number) => unknown;

/**
 * For each left element, the index of its right partner. Each criterion in turn pairs what the earlier ones left,
 * and no element is paired twice.
 */
export function pairUp<L, R>(
  left: readonly L[],
  right: readonly R[],
  ...criteria: Criterion<L, R>[]
): (number | undefined)[] {
  const partners: (number | undefined)[] = left.map(() => undefined);
  for (const matches of criteria) {
    for (const [i, element] of left.entries()) {
      if (partners[i] !== undefined) continue;
      const partner = right.findIndex((candidate, j) => !partners.includes(j) && matches(element, candidate, i, j));
      if (partner >= 0) partners[i] = partner;
    }
  }
  return partners;
}

export function pick<R>(right: readonly R[], partners: (number | undefined)[]): (R | undefined)[] {
  return partners.map((partner) => (partner === undefined ? undefined : right[partner]));
}

/** Like `pairUp`, but gives the partners themselves. */
export function partnersOf<L, R>(
  left: readonly L[],
  right: readonly R[],
  ...criteria: Criterion<L, R>[]
): (R | undefined)[] {
  return pick(right, pairUp(left, right, ...criteria));
}
