import { test } from "vitest";
import { cases } from "../support/incumbent.ts";
import { QUICK_CASES, runCase } from "./case-runner.ts";

test.concurrent.for(QUICK_CASES)("%s", (name) => runCase(cases.find((recorded) => recorded.name === name)));
