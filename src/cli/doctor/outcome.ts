export type Outcome = "ok" | "warn" | "FAIL";
export type Tell = (outcome: Outcome, check: string, ...lines: string[]) => void;
