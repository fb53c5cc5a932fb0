import { EXCEPTIONS } from "./exceptions.ts";

const show = (value) => (value === undefined ? "absent" : JSON.stringify(value).slice(0, 600));

export function exceptionFor(difference) {
  return EXCEPTIONS.find(({ subject, when }) => subject.test(difference.subject) && (when?.(difference) ?? true));
}

/** One example of each subject, with its configuration and the way to run that alone. */
export function explain(differences) {
  const subjects = new Set(differences.map(({ subject }) => subject));
  return [...subjects].map((subject) => {
    const all = differences.filter((it) => it.subject === subject);
    const { stage, where, theirs, ours, configuration } = all[0];
    const lines = [
      `After the ${stage}: ${where} (${all.length} alike)`,
      `  incumbent: ${show(theirs)}`,
      `  Holdfast:  ${show(ours)}`,
    ];
    if (configuration) {
      lines.push(`  configuration: ${JSON.stringify(configuration.blocks)}`);
      if (stage === "edit") lines.push(`  edited to: ${JSON.stringify(configuration.edit)}`);
      const variables = `INCUMBENT=${process.env.INCUMBENT} DIFFERENTIAL_SEED=${configuration.seed} DIFFERENTIAL_COUNT=1`;
      lines.push(`  alone: ${variables} npx vitest run incumbent-differential`);
    }
    return lines.join("\n");
  });
}
